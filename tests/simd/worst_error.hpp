#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/cpu/simd/elementwise.hpp"

namespace tbench::test {

/// Those that this machine has, as values of `isa`.
std::vector<std::string> instruction_sets();

/// In units of the last place of a float. A wrong NaN, infinity or sign of zero is infinitely far.
double ulp_distance(float value, double exact);

struct WorstError {
  double ulp = 0;
  float a = 0;
  float b = 0;
};

using Supplier = simd::ElementwiseKernel (*)(const simd::ElementwiseTask&);

/// A function of one argument ignores `b`, which must still be as long as `a`.
std::vector<float> results_of(Supplier supplier, Function function, std::span<const float> a, std::span<const float> b);

/// Runs one function on pairs of arguments, and compares it with float64.
class ErrorMeter {
 public:
  ErrorMeter(Function function, std::vector<float> a, std::vector<float> b);

  /// Raises `worst` where `supplier` does worse.
  void measure(Supplier supplier, WorstError& worst) const;

 private:
  Function function_;
  std::vector<float> a_;
  std::vector<float> b_;
  std::vector<double> exact_;
};

/// `count` floats, whose bits start at `first` and rise by `stride`.
std::vector<float> bit_patterns(uint32_t first, uint32_t stride, size_t count);

}  // namespace tbench::test
