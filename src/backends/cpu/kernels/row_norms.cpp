#include "backends/cpu/kernels/row_norms.hpp"

#include <cmath>
#include <vector>

#include "backends/cpu/kernels/row_math.hpp"

namespace tbench::cpu {
namespace {

struct Moments {
  float mean;
  float inverse_deviation;
};

Moments moments_of(const RowMath& math, const RowNorm& norm, const float* row, bool centred) {
  const float mean = centred ? math.sum(row, norm.length) / norm.length : 0;
  return {mean, 1 / std::sqrt(math.squares_around(row, mean, norm.length) / norm.length + norm.epsilon)};
}

}  // namespace

Kernel row_norm_kernel(RowNorm norm, Array x, const float* scale, const float* shift, Array y) {
  const auto share = [=, &math = row_math()](int, int64_t first_row, int64_t end_row) {
    for (int64_t first = first_row * norm.length; first < end_row * norm.length; first += norm.length) {
      const float* row = x.read(first, norm.length, 0);
      const auto [mean, inverse] = moments_of(math, norm, row, shift != nullptr);
      float* result = y.target(first, norm.length, 0);
      math.normalise(row, mean, inverse, scale, shift, result, norm.length);
      y.commit(first, norm.length, result);
    }
  };
  return std::bind_front(share_out, parts_for(norm.rows * norm.length), norm.rows, std::function(share));
}

Kernel row_norm_backward_kernel(RowNorm norm, Array x, const float* scale, Array dy, Array dx, float* dscale,
                                float* dshift) {
  const int parts = parts_for(norm.rows * norm.length);
  const int64_t length = norm.length;
  // Each part sums dscale and then dshift by itself.
  return [=, &math = row_math(), sums = std::vector<float>(2 * length * parts)]() mutable {
    share_out(parts, norm.rows, [&](int part, int64_t first_row, int64_t end_row) {
      float* own = &sums[2 * length * part];
      std::fill_n(own, 2 * length, 0.0F);
      for (int64_t first = first_row * length; first < end_row * length; first += length) {
        const float* row = x.read(first, length, 0);
        const auto [mean, inverse] = moments_of(math, norm, row, dshift != nullptr);
        float* result = dx.target(first, length, 1);
        math.normalise_gradient(row, mean, inverse, scale, dy.read(first, length, 1), result, own,
                                dshift != nullptr ? own + length : nullptr, length);
        dx.commit(first, length, result);
      }
    });
    for (int part = 1; part < parts; ++part) math.add_to(&sums[2 * length * part], sums.data(), 2 * length);
    std::copy_n(sums.begin(), length, dscale);
    if (dshift != nullptr) std::copy_n(sums.begin() + length, length, dshift);
  };
}

}  // namespace tbench::cpu
