#pragma once

#include <cstdint>

#include "base/dtype.hpp"

namespace tbench::cpu {

/// Vector loops over `n` floats, for the instruction set in use. A result may be one of the operands.
/// A pointer in brackets may be null.
struct RowMath {
  using In = const float*;

  void (*widen)(DType dtype, const void* halves, float* y, int64_t n);
  void (*narrow)(DType dtype, In x, void* halves, int64_t n);

  float (*sum)(In x, int64_t n);
  /// NaN if there is one.
  float (*max)(In x, int64_t n);
  float (*dot)(In x, In y, int64_t n);
  /// The sum of (x - centre)^2.
  float (*squares_around)(In x, float centre, int64_t n);

  void (*fill)(float value, float* y, int64_t n);
  /// y = x * factor
  void (*scale)(In x, float factor, float* y, int64_t n);
  /// total += x, and total = max(total, x)
  void (*add_to)(In x, float* total, int64_t n);
  void (*max_to)(In x, float* total, int64_t n);
  /// total += x * factor
  void (*add_scaled)(In x, float factor, float* total, int64_t n);
  /// For a matrix of `count` rows: dots[i] = rows[i] . x, and total += rows[i] * factors[i]
  void (*row_dots)(In rows, int64_t count, In x, float* dots, int64_t n);
  void (*add_rows)(In rows, int64_t count, In factors, float* total, int64_t n);
  /// y -= infinity where `shown` is 0
  void (*hide)(const uint8_t* shown, float* y, int64_t n);

  /// Turns each of n pairs by its angle, or with a `sign` of -1 back. A pair is x[i] and x[n + i], or neighbours.
  void (*rotate_halves)(In x, In cosines, In sines, float sign, float* y, int64_t n);
  void (*rotate_neighbours)(In x, In cosines, In sines, float sign, float* y, int64_t n);

  /// y = exp((x - largest) * factor); returns the sum of y.
  float (*exponentials)(In x, float largest, float factor, float* y, int64_t n);
  /// The same in place, around the largest x, for a positive factor. With no x above minus infinity, all are 0.
  float (*softmax_terms)(float* x, float factor, int64_t n);
  /// dx = y * (dy - dot) * factor
  void (*softmax_gradient)(In y, In dy, float dot, float factor, float* dx, int64_t n);

  /// y = (x - mean) * inverse * scale [+ shift]
  void (*normalise)(In x, float mean, float inverse, In scale, In shift, float* y, int64_t n);
  /// The whole gradient of `normalise` over one row, given its moments: sets dx, and adds to dscale [and dshift].
  void (*normalise_gradient)(In x, float mean, float inverse, In scale, In dy, float* dx, float* dscale, float* dshift,
                             int64_t n);

  // For batch norms: `centre` and the coefficients have one value for each element. g is dy where [gate] > 0, else 0.

  /// plain += g and weighted += g * (x - centre); with no [dy], g is x - centre.
  void (*channel_sums)(In x, In centre, In dy, In gate, float* plain, float* weighted, int64_t n);
  /// y = (x - centre) * a + b [+ residual], then perhaps a ReLU.
  void (*channel_apply)(In x, In centre, In a, In b, In residual, bool relu, float* y, int64_t n);
  /// dx = g * a + (x - centre) * b + c
  void (*channel_gradient)(In x, In centre, In dy, In gate, In a, In b, In c, float* dx, int64_t n);
};

const RowMath& row_math();

}  // namespace tbench::cpu
