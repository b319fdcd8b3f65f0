#pragma once

// What one kernel wrote, against the reference: each element, and then the tensor as a whole.

#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "backends/backend.hpp"
#include "check/interpreter.hpp"

namespace tbench {

/// A tensor that is 5% off must be found, whichever way its own roundings fall.
constexpr double kFarOff = 0.04;

struct TensorVerdict {
  std::optional<std::string> failure;
  /// Why the check could not tell whether a difference is a fault.
  std::optional<std::string> doubt;
  /// The largest error that was held against float64, as a share of what is allowed.
  double worst = 0;
  bool all_finite = true;
  bool all_zeros = true;
};

class StepComparison {
 public:
  /// `given` holds what the step read. Both must outlive this.
  StepComparison(const Graph& graph, const Step& step, const std::map<TensorId, Values>& given,
                 std::optional<double> tolerance, Ranks* ranks);

  /// Uses the OpenMP team.
  TensorVerdict compare(TensorId output, const HostTensor& written);

 private:
  struct Tally;

  Tally judge(TensorId output, const Values& actual);
  Tally judge(TensorId output, const Values& actual, int64_t first, int64_t end);
  /// Made when first needed, since most kernels pass the screen.
  Operand& reference(TensorId output, bool screening, bool typical = false);
  /// Whether rounding alone can move the output by `distance`.
  bool rounding_reaches(TensorId output, double distance);
  /// The first input that holds NaN or infinity.
  std::optional<TensorId> input_without_numbers();

  const Graph& graph_;
  const Step& step_;
  const std::map<TensorId, Values>& given_;
  InterpreterOptions options_;
  bool screens_;
  bool sums_;
  double cost_ = 0;  ///< the elements that the step reads
  std::once_flag inputs_scanned_;
  std::optional<TensorId> input_without_numbers_;
  std::optional<Interpreter> interpreters_[2][2];
};

}  // namespace tbench
