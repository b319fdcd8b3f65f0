#pragma once

#include "backends/cpu/kernels/channel_walk.hpp"

namespace tbench::cpu {

struct GroupNorm {
  ChannelLayout image;  ///< of one
  int64_t images, groups;
  double epsilon;
};

Kernel groupnorm_kernel(const GroupNorm& norm, Array x, const float* scale, const float* shift, Array y);
Kernel groupnorm_backward_kernel(const GroupNorm& norm, Array x, const float* scale, Array dy, Array dx, float* dscale,
                                 float* dshift);

}  // namespace tbench::cpu
