#include "backends/cpu/kernels/batchnorm.hpp"

#include <cmath>

namespace tbench::cpu {
namespace {

/// One pass, around each channel's first value, so that a large mean does not swallow the variance.
void take_statistics(const BatchNorm& norm, ChannelWalk& walk) {
  const int64_t width = norm.layout.width;
  for (int64_t block = 0; block < norm.layout.blocks; ++block) {
    std::copy_n(norm.x.read(block * norm.layout.pixels * width, width, 0), width, norm.mean + block * width);
  }
  walk.add_up(norm.x, norm.mean, {}, {});
  for (int64_t channel = 0; channel < walk.channels(); ++channel) {
    const double offset = walk.plain(channel) / walk.values_per_channel();
    const double variance = walk.weighted(channel) / walk.values_per_channel() - offset * offset;
    norm.mean[channel] += offset;
    norm.spread[channel] = 1 / std::sqrt(std::max(variance, 0.0) + norm.epsilon);
  }
}

}  // namespace

Kernel batchnorm_kernel(const BatchNorm& norm) {
  const ChannelWalk start(norm.layout);
  return [norm, &math = row_math(), walk = start, factors = PerChannel(start.channels())]() mutable {
    if (norm.training) take_statistics(norm, walk);
    for (int64_t channel = 0; channel < walk.channels(); ++channel) {
      const float spread = norm.spread[channel];
      factors[channel] =
          norm.scale[channel] * (norm.training ? spread : 1 / std::sqrt(spread + static_cast<float>(norm.epsilon)));
    }
    walk.apply({norm.mean, factors.data(), norm.shift}, [&](int64_t first, int64_t count, float* const* patterns) {
      float* result = norm.y.target(first, count, 0);
      math.channel_apply(norm.x.read(first, count, 0), patterns[0], patterns[1], patterns[2],
                         norm.residual.read(first, count, 1), norm.relu, result, count);
      norm.y.commit(first, count, result);
    });
  };
}

Kernel batchnorm_backward_kernel(const BatchNormBackward& norm) {
  const ChannelWalk start(norm.layout);
  const PerChannel zeros(start.channels());
  return [norm, &math = row_math(), walk = start, of_dy = zeros, of_x = zeros, constant = zeros]() mutable {
    walk.add_up(norm.x, norm.mean, norm.dy, norm.gate);
    for (int64_t channel = 0; channel < walk.channels(); ++channel) {
      const double inverse = norm.inverse_deviation[channel];
      norm.dshift[channel] = walk.plain(channel);
      norm.dscale[channel] = walk.weighted(channel) * inverse;
      of_dy[channel] = norm.scale[channel] * inverse;
      of_x[channel] = -of_dy[channel] * inverse * norm.dscale[channel] / walk.values_per_channel();
      constant[channel] = -of_dy[channel] * walk.plain(channel) / walk.values_per_channel();
    }
    walk.apply({norm.mean, of_dy.data(), of_x.data(), constant.data()}, [&](int64_t first, int64_t count,
                                                                            float* const* patterns) {
      float* result = norm.dx.target(first, count, 1);
      math.channel_gradient(norm.x.read(first, count, 0), patterns[0], norm.dy.read(first, count, 1),
                            norm.gate.read(first, count, 2), patterns[1], patterns[2], patterns[3], result, count);
      norm.dx.commit(first, count, result);
    });
  };
}

}  // namespace tbench::cpu
