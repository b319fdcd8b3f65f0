// An image at a time, so that its second pass finds it in the cache.
#include "backends/cpu/kernels/groupnorm.hpp"

#include <cmath>

namespace tbench::cpu {
namespace {

/// The statistics of one image's groups, repeated for each channel.
struct GroupMoments {
  explicit GroupMoments(const GroupNorm& norm)
      : norm(norm), walk(norm.image), members(walk.channels() / norm.groups), mean(walk.channels()), inverse(mean) {}

  int64_t image_size() const { return walk.channels() * norm.image.pixels; }
  double group_size() const { return static_cast<double>(members) * norm.image.pixels; }

  /// One pass, around each group's first value, so that a large mean does not swallow the variance.
  void take(Array image) {
    const int64_t width = norm.image.width;
    for (int64_t first = 0; first < walk.channels(); first += members)
      std::fill_n(&mean[first], members, *image.read(first / width * norm.image.pixels * width + first % width, 1, 0));
    walk.add_up(image, mean.data(), {}, {});
    for (int64_t first = 0; first < walk.channels(); first += members) {
      double offset = 0;
      double squares = 0;
      for (int64_t channel = first; channel < first + members; ++channel) {
        offset += walk.plain(channel) / group_size();
        squares += walk.weighted(channel) / group_size();
      }
      std::fill_n(&mean[first], members, mean[first] + offset);
      std::fill_n(&inverse[first], members, 1 / std::sqrt(std::max(squares - offset * offset, 0.0) + norm.epsilon));
    }
  }

  GroupNorm norm;
  ChannelWalk walk;
  int64_t members;  ///< of a group
  PerChannel mean, inverse;
};

class GroupGradients {
 public:
  explicit GroupGradients(const GroupNorm& norm)
      : moments_(norm),
        of_dy_(moments_.walk.channels()),
        of_x_(of_dy_),
        constant_(of_dy_),
        dscale_(of_dy_.size()),
        dshift_(dscale_) {}

  void run(Array x, const float* scale, Array dy, Array dx, float* dscale, float* dshift) {
    std::ranges::fill(dscale_, 0);
    std::ranges::fill(dshift_, 0);
    for (int64_t image = 0; image < moments_.norm.images; ++image) {
      const int64_t start = image * moments_.image_size();
      add_image(x.from(start), scale, dy.from(start), dx.from(start));
    }
    std::ranges::copy(dscale_, dscale);
    std::ranges::copy(dshift_, dshift);
  }

 private:
  void add_image(Array x, const float* scale, Array dy, Array dx) {
    ChannelWalk& walk = moments_.walk;
    moments_.take(x);
    walk.add_up(x, moments_.mean.data(), dy, {});
    for (int64_t first = 0; first < walk.channels(); first += moments_.members) {
      const double inverse = moments_.inverse[first];
      double plain = 0;
      double weighted = 0;
      for (int64_t channel = first; channel < first + moments_.members; ++channel) {
        dshift_[channel] += walk.plain(channel);
        dscale_[channel] += walk.weighted(channel) * inverse;
        of_dy_[channel] = scale[channel] * inverse;
        plain += of_dy_[channel] * walk.plain(channel);
        weighted += of_dy_[channel] * walk.weighted(channel);
      }
      std::fill_n(&of_x_[first], moments_.members, -weighted * inverse * inverse / moments_.group_size());
      std::fill_n(&constant_[first], moments_.members, -plain / moments_.group_size());
    }
    walk.apply({moments_.mean.data(), of_dy_.data(), of_x_.data(), constant_.data()},
               [&](int64_t first, int64_t count, float* const* patterns) {
                 float* result = dx.target(first, count, 1);
                 math_.channel_gradient(x.read(first, count, 0), patterns[0], dy.read(first, count, 1), nullptr,
                                        patterns[1], patterns[2], patterns[3], result, count);
                 dx.commit(first, count, result);
               });
  }

  const RowMath& math_ = row_math();
  GroupMoments moments_;
  PerChannel of_dy_, of_x_, constant_;
  std::vector<double> dscale_, dshift_;
};

}  // namespace

Kernel groupnorm_kernel(const GroupNorm& norm, Array x, const float* scale, const float* shift, Array y) {
  return [=, &math = row_math(), moments = GroupMoments(norm)]() mutable {
    for (int64_t image = 0; image < norm.images; ++image) {
      const Array from = x.from(image * moments.image_size());
      const Array to = y.from(image * moments.image_size());
      moments.take(from);
      PerChannel& factors = moments.inverse;
      for (size_t channel = 0; channel < factors.size(); ++channel) factors[channel] *= scale[channel];
      moments.walk.apply({moments.mean.data(), factors.data(), shift},
                         [&](int64_t first, int64_t count, float* const* patterns) {
                           float* result = to.target(first, count, 0);
                           math.channel_apply(from.read(first, count, 0), patterns[0], patterns[1], patterns[2],
                                              nullptr, false, result, count);
                           to.commit(first, count, result);
                         });
    }
  };
}

Kernel groupnorm_backward_kernel(const GroupNorm& norm, Array x, const float* scale, Array dy, Array dx, float* dscale,
                                 float* dshift) {
  return [=, gradients = GroupGradients(norm)]() mutable { gradients.run(x, scale, dy, dx, dscale, dshift); };
}

}  // namespace tbench::cpu
