#include "check/end_to_end.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "check/comparison.hpp"

namespace tbench {
namespace {

/// How much further off one element may be than the whole, beside its own size and the typical one. A few wrong
/// elements among millions would hardly move the whole.
constexpr double kElementSlack = 10;

bool are_alike(double value, double expected) {
  return value == expected || (std::isnan(value) && std::isnan(expected));
}

class OutputJudge {
 public:
  OutputJudge(const Expectation& expectation, std::optional<double> tolerance)
      : against_(expectation.against),
        tolerance_(tolerance.value_or(expectation.tolerance)),
        integers_are_exact_(!tolerance) {}

  /// How the two differ, if by too much.
  std::optional<std::string> difference(const NamedTensor& output, const HostTensor& expected, double floor) {
    const HostTensor& values = output.values;
    if (values.shape() != expected.shape()) {
      return fmt::format("{} has the shape {}, and `{}` gives {}", output.name, shape_text(values.shape()), against_,
                         shape_text(expected.shape()));
    }
    if (integers_are_exact_ && !is_float(values.dtype()) && !is_float(expected.dtype()))
      return worst_element(output, expected, 0, 0);
    Distance distance;
    distance.add(values, expected);
    const double allowed = kElementSlack * tolerance_;
    if (auto element = worst_element(output, expected, allowed, allowed * distance.typical_size() + floor))
      return element;
    if (within(distance.relative(), tolerance_ + (floor > 0 ? floor / distance.typical_size() : 0))) {
      if (distance.relative() > std::max(tolerance_, kFarOff)) too_small_.push_back(output.name);
      return std::nullopt;
    }
    return fmt::format("{} is {:.3g} of its norm away from what `{}` gives, and {:.3g} is allowed", output.name,
                       distance.relative(), against_, tolerance_);
  }

  double worst() const { return worst_; }
  /// The outputs that are far off, and yet within their floors.
  const std::vector<std::string>& too_small() const { return too_small_; }

 private:
  bool within(double error, double allowed) {
    if (error > 0) worst_ = std::max(worst_, std::min(error / allowed, Distance::kBoundless));
    return error <= allowed;
  }

  std::optional<std::string> worst_element(const NamedTensor& output, const HostTensor& expected, double relative,
                                           double absolute) {
    const double underflow = traits_of(output.values.dtype()).underflow;
    int64_t count = 0;
    int64_t first = 0;
    for (int64_t index = 0; index < expected.elements(); ++index) {
      const double value = output.values[index];
      const double wanted = expected[index];
      if (are_alike(value, wanted)) continue;
      const bool is_close = std::isfinite(value - wanted)
                                ? within(std::abs(value - wanted), relative * std::abs(wanted) + absolute + underflow)
                                : within(1, 0);
      if (!is_close && count++ == 0) first = index;
    }
    if (count == 0) return std::nullopt;
    return fmt::format("{}[{}] is {:.9g}, and `{}` gives {:.9g}; {} of {} elements differ", output.name, first,
                       output.values[first], against_, expected[first], count, expected.elements());
  }

  const std::string& against_;
  double tolerance_;
  bool integers_are_exact_;
  double worst_ = 0;
  std::vector<std::string> too_small_;
};

/// Whether it has floats, and none of them is a number other than 0. No rounding and no tie leads to that.
bool is_void(const HostTensor& values) {
  if (!is_float(values.dtype())) return false;
  for (int64_t index = 0; index < values.elements(); ++index) {
    if (std::isfinite(values[index]) && values[index] != 0) return false;
  }
  return true;
}

std::optional<std::string> weakness_of(const NamedTensor& output) {
  constexpr int64_t kTooManyToBeZeroByChance = 64;
  const HostTensor& values = output.values;
  if (!is_float(values.dtype())) return std::nullopt;
  bool all_zeros = values.elements() >= kTooManyToBeZeroByChance;
  if (!is_all_finite(values))
    return fmt::format("{} holds NaN or infinity for these inputs; ordinary numbers may take a different time",
                       output.name);
  for (int64_t index = 0; index < values.elements(); ++index) all_zeros &= values[index] == 0;
  if (!all_zeros) return std::nullopt;
  return fmt::format("{} is all zeros for these inputs, so the check proves little", output.name);
}

}  // namespace

void Distance::add(const HostTensor& values, const HostTensor& expected) {
  for (int64_t index = 0; index < expected.elements(); ++index) {
    const double value = values[index];
    const double wanted = expected[index];
    if (!std::isfinite(value) || !std::isfinite(wanted)) {
      if (!are_alike(value, wanted)) difference_ = INFINITY;
      continue;
    }
    difference_ += (value - wanted) * (value - wanted);
    length_ += wanted * wanted;
    ++count_;
  }
}

double Distance::relative() const {
  return difference_ == 0 ? 0 : std::min(std::sqrt(difference_ / length_), kBoundless);
}

double Distance::typical_size() const { return count_ == 0 ? 0 : std::sqrt(length_ / count_); }

bool is_all_finite(const HostTensor& values) {
  for (int64_t index = 0; index < values.elements(); ++index) {
    if (!std::isfinite(values[index])) return false;
  }
  return true;
}

double relative_distance(const HostTensor& values, const HostTensor& expected) {
  Distance distance;
  distance.add(values, expected);
  return distance.relative();
}

CheckOutcome check_outputs(const NamedTensors& outputs, const Expectation& expectation,
                           std::optional<double> tolerance) {
  CheckOutcome outcome;
  if (expectation.against.empty()) {
    outcome.warnings.push_back("the outputs are unchecked: " + expectation.doubt);
    return outcome;
  }
  if (outputs.size() != expectation.outputs.size()) {
    outcome.failure = fmt::format("the number of outputs is {}, and `{}` gives {}", outputs.size(), expectation.against,
                                  expectation.outputs.size());
    return outcome;
  }
  OutputJudge judge(expectation, tolerance);
  for (size_t index = 0; index < outputs.size() && !outcome.failure; ++index)
    outcome.failure = judge.difference(outputs[index], expectation.outputs[index].values,
                                       expectation.floors.empty() ? 0 : expectation.floors[index]);
  outcome.worst = judge.worst();
  bool has_lost_an_output = false;
  for (size_t index = 0; index < outputs.size(); ++index)
    has_lost_an_output |= is_void(outputs[index].values) && !is_void(expectation.outputs[index].values);
  if (outcome.failure && !expectation.doubt.empty() && !has_lost_an_output) {
    outcome.warnings.push_back(fmt::format("{}. That need not be a fault: {}", *outcome.failure, expectation.doubt));
    outcome.conclusive = false;
    outcome.failure.reset();
  }
  if (!outcome.failure && !judge.too_small().empty()) {
    outcome.warnings.push_back(fmt::format(
        "{} differs from what `{}` gives, but for these inputs it is so near 0 that rounding may explain it",
        judge.too_small().front(), expectation.against));
    outcome.conclusive = false;
  }
  for (size_t index = 0; index < outputs.size() && !outcome.failure && outcome.warnings.empty(); ++index) {
    if (auto weakness = weakness_of(outputs[index])) outcome.warnings.push_back(std::move(*weakness));
  }
  return outcome;
}

}  // namespace tbench
