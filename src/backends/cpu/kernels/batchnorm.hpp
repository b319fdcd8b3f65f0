#pragma once

#include "backends/cpu/kernels/channel_walk.hpp"

namespace tbench::cpu {

struct BatchNorm {
  ChannelLayout layout;
  bool training;
  bool relu;
  double epsilon;
  Array x, residual, y;
  const float* scale;
  const float* shift;
  /// In training, written: the batch's mean and inverse deviation. Else read: the stored mean and variance.
  float* mean;
  float* spread;
};

/// A batch norm, then perhaps the addition of a residual, then perhaps a ReLU.
Kernel batchnorm_kernel(const BatchNorm& norm);

struct BatchNormBackward {
  ChannelLayout layout;
  /// `gate`, if there is one, is the result of a ReLU whose gradient comes first. dx may be dy.
  Array x, dy, gate, dx;
  const float* scale;
  const float* mean;
  const float* inverse_deviation;
  float* dscale;
  float* dshift;
};

Kernel batchnorm_backward_kernel(const BatchNormBackward& norm);

}  // namespace tbench::cpu
