#include "backends/cpu/kernels/softmax.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "backends/cpu/kernels/row_math.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {
namespace {

/// A kernel that calls `work(row, first element)` for each row.
template <class Work>
Kernel for_rows(Rows rows, const Work& work) {
  const auto share = [=](int, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) work(row, row * rows.length);
  };
  return std::bind_front(share_out, parts_for(rows.count * rows.length), rows.count, std::function(share));
}

int64_t counted_rows(Rows rows, const int32_t* labels) {
  return rows.count - std::count(labels, labels + rows.count, kIgnoredLabel);
}

/// A label that a graph computes may be no class. The check reports that, but only after the kernel has run.
int64_t class_of(Rows rows, int32_t label) { return std::clamp<int64_t>(label, 0, rows.length - 1); }

}  // namespace

void softmax_row(const float* x, float factor, float total, float* y, int64_t length) {
  const RowMath& math = row_math();
  const float sum = math.exponentials(x, math.max(x, length), factor, y, length);
  math.scale(y, total / sum, y, length);
}

Kernel softmax_kernel(Rows rows, Array x, Array y) {
  return for_rows(rows, [=](int64_t, int64_t first) {
    float* result = y.target(first, rows.length, 0);
    softmax_row(x.read(first, rows.length, 0), 1, 1, result, rows.length);
    y.commit(first, rows.length, result);
  });
}

Kernel softmax_backward_kernel(Rows rows, Array y, Array dy, Array dx) {
  return for_rows(rows, [=, &math = row_math()](int64_t, int64_t first) {
    const float* probabilities = y.read(first, rows.length, 0);
    const float* gradient = dy.read(first, rows.length, 1);
    float* result = dx.target(first, rows.length, 1);
    math.softmax_gradient(probabilities, gradient, math.dot(probabilities, gradient, rows.length), 1, result,
                          rows.length);
    dx.commit(first, rows.length, result);
  });
}

Kernel cross_entropy_kernel(Rows rows, Array x, const int32_t* labels, float* loss) {
  return [=, &math = row_math(), sums = std::vector<double>(parts_for(rows.count * rows.length))]() mutable {
    share_out(sums.size(), rows.count, [&](int part, int64_t first, int64_t end) {
      double sum = 0;
      for (int64_t row = first; row < end; ++row) {
        if (labels[row] == kIgnoredLabel) continue;
        const float* scores = x.read(row * rows.length, rows.length, 0);
        const float largest = math.max(scores, rows.length);
        const float total = math.exponentials(scores, largest, 1, Array::buffer(rows.length, 1), rows.length);
        sum += std::log(total) + (largest - scores[class_of(rows, labels[row])]);
      }
      sums[part] = sum;
    });
    *loss = std::accumulate(sums.begin(), sums.end(), 0.0) / counted_rows(rows, labels);
  };
}

Kernel cross_entropy_backward_kernel(Rows rows, Array x, const int32_t* labels, const float* dloss, Array dx) {
  const auto share = std::make_shared<float>();
  const Kernel each_row = for_rows(rows, [=](int64_t row, int64_t first) {
    float* result = dx.target(first, rows.length, 0);
    if (labels[row] == kIgnoredLabel) {
      row_math().fill(0, result, rows.length);
    } else {
      softmax_row(x.read(first, rows.length, 0), 1, *share, result, rows.length);
      result[class_of(rows, labels[row])] -= *share;
    }
    dx.commit(first, rows.length, result);
  });
  return [=] {
    *share = *dloss / std::max<int64_t>(counted_rows(rows, labels), 1);
    each_row();
  };
}

}  // namespace tbench::cpu
