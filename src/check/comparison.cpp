#include "check/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/vectors.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

/// A tensor that is 5% off must be found, whichever way its own roundings fall.
constexpr double kFarOff = 0.04;
/// After so many wrong elements, the screen's word is taken for the rest.
constexpr int64_t kMostConfirmed = 4096;

std::string element_name(const Tensor& tensor, int64_t index) {
  Shape position(tensor.shape.size());
  for (size_t axis = position.size(); axis-- > 0; index /= tensor.shape[axis])
    position[axis] = index % tensor.shape[axis];
  return fmt::format("{}[{}]", tensor.name, fmt::join(position, ", "));
}

/// The error as a share of what is allowed; infinite where only one side is a number. Whether a sum with an infinite
/// term gives infinity or NaN depends on its algorithm, which is what `sums` allows for.
double excess(double actual, const Estimate& expected, DType dtype, bool sums) {
  if (!std::isfinite(expected.value)) {
    const bool same = std::isnan(expected.value) ? std::isnan(actual) : actual == expected.value;
    return same || (sums && !std::isfinite(actual)) ? 0 : INFINITY;
  }
  if (std::isinf(actual)) {
    const double reach = (actual > 0 ? expected.value : -expected.value) + expected.error;
    return reach >= traits_of(dtype).largest ? 0 : INFINITY;
  }
  const double error = std::fabs(actual - expected.value);
  return error == 0 ? 0 : (std::isnan(error) ? INFINITY : error / expected.error);
}

/// Sums over the elements that are numbers on both sides.
struct Squares {
  double distance = 0;
  double expected = 0;
  double actual = 0;
};

/// Adds a stretch to `squares` if each of its elements is a number within `share` of its allowance.
bool add_if_within(double share, auto actual, const Stretch& stretch, Squares& squares) {
  return with_widest_vectors([=, &squares](auto) {
    double outside = 0, distance = 0, of_expected = 0, of_actual = 0;
#pragma omp simd reduction(+ : outside, distance, of_expected, of_actual)
    for (int64_t i = 0; i < stretch.count; ++i) {
      const double seen = actual[i];
      const double error = std::fabs(seen - stretch.values[i]);
      outside += (error <= share * stretch.errors[i] ? 0.0 : 1.0) + (stretch.errors[i] < kOpen ? 0.0 : 1.0);
      distance += error * error;
      of_expected += stretch.values[i] * stretch.values[i];
      of_actual += seen * seen;
    }
    if (outside > 0) return false;
    squares = {squares.distance + distance, squares.expected + of_expected, squares.actual + of_actual};
    return true;
  });
}

/// Some elements of one kind, and the first of them.
struct Finding {
  int64_t count = 0;
  int64_t index = 0;
  Estimate expected;

  void add(int64_t its_index, Estimate its_expected) {
    if (count++ == 0) *this = {1, its_index, its_expected};
  }
};

void for_each_stretch(Operand& operand, int64_t elements, const auto& visit) {
  StretchBuffer buffer;
  for (int64_t first = 0; first < elements; first += Stretch::kLongest) {
    const Stretch stretch = buffer.at(first, std::min(Stretch::kLongest, elements - first));
    operand.read(stretch);
    visit(stretch);
  }
}

}  // namespace

StepComparison::StepComparison(const Graph& graph, const Step& step, const std::map<TensorId, Values>& given,
                               std::optional<double> tolerance, Ranks* ranks)
    : graph_(graph),
      step_(step),
      given_(given),
      options_{.tolerance = tolerance,
               .ranks = ranks,
               .algorithm_rounding = step.algorithm_rounding,
               .library = step.by_library},
      screens_(std::ranges::any_of(step.nodes, [&](NodeId id) { return graph.nodes[id].op->screens; })) {}

Operand& StepComparison::reference(TensorId output, bool screening, bool typical) {
  InterpreterOptions options = options_;
  options.screening = screening && screens_;
  // The ranks build their references together, so one of them cannot have a second.
  options.typical =
      typical && std::ranges::none_of(step_.nodes, [&](NodeId id) { return graph_.nodes[id].is(OpKind::allreduce); });
  std::optional<Interpreter>& interpreter = interpreters_[options.screening][options.typical];
  if (!interpreter) interpreter.emplace(graph_, step_.nodes, given_, options);
  return (*interpreter)[output];
}

bool StepComparison::rounding_reaches(TensorId output, double distance) {
  const auto reaches = [&](bool screening) {
    double squares = 0;
    for_each_stretch(reference(output, screening, true), graph_.tensors[output].elements(), [&](const Stretch& some) {
      for (const double error : std::span(some.errors, some.count)) squares += error < kOpen ? error * error : 0;
    });
    return std::sqrt(squares) >= distance;
  };
  return reaches(true) || (screens_ && reaches(false));
}

std::optional<TensorId> StepComparison::input_without_numbers() const {
  for (const auto& [input, values] : given_) {
    for (int64_t index = 0, count = graph_.tensors[input].elements(); index < count; ++index) {
      if (!std::isfinite(values[index])) return input;
    }
  }
  return std::nullopt;
}

TensorVerdict StepComparison::compare(TensorId output, const HostTensor& written) {
  const Tensor& tensor = graph_.tensors[output];
  const Values actual = values_of(written);
  const auto shown = [&](int64_t index) {
    return is_float(tensor.dtype) ? fmt::format("{}", static_cast<float>(actual[index]))
                                  : fmt::format("{:.0f}", actual[index]);
  };
  const bool sums = !std::ranges::all_of(step_.nodes, [&](NodeId id) { return graph_.nodes[id].is_elementwise(); });
  TensorVerdict verdict;
  Squares squares;
  Finding wrong, open;
  std::optional<bool> spreads;  // whether the kernel is one that may carry a NaN of its inputs to other elements
  double bar = 0;  // an element goes to float64 if it fails the screen, or comes nearer to that than any yet

  const auto judge = [&](int64_t index, Estimate expected) {
    const double seen = actual[index];
    double used = excess(seen, expected, tensor.dtype, sums);
    if (expected.error < kOpen && used > bar) {
      bar = std::min(used, 1.0);
      if (screens_ && wrong.count < kMostConfirmed) expected = reference(output, false).at(index);
      used = excess(seen, expected, tensor.dtype, sums);
      if (std::isfinite(used)) verdict.worst = std::max(verdict.worst, used);
    }
    verdict.all_finite &= std::isfinite(seen);
    if (used > 1 && !std::isfinite(seen) && !spreads) spreads = step_.by_library && input_without_numbers();
    if (expected.error == kOpen || (used > 1 && !std::isfinite(seen) && *spreads)) {
      const Estimate near{expected.value, kFarOff * std::fabs(expected.value)};
      if (excess(seen, near, tensor.dtype, sums) > 1) open.add(index, expected);
      return;
    }
    if (used > 1) wrong.add(index, expected);
    if (!std::isfinite(seen - expected.value)) return;
    squares.distance += std::pow(seen - expected.value, 2);
    squares.expected += expected.value * expected.value;
    squares.actual += seen * seen;
  };
  for_each_stretch(reference(output, true), written.elements(), [&](const Stretch& stretch) {
    if (actual.visit([&](auto all) { return add_if_within(bar, all + stretch.first, stretch, squares); })) return;
    for (int64_t i = 0; i < stretch.count; ++i) judge(stretch.first + i, stretch[i]);
  });
  verdict.all_zeros = squares.actual == 0 && verdict.all_finite;

  const std::string kernel = step_.kernel + (tensor.image && graph_.layout == Layout::nhwc ? ", layout nhwc" : "");
  const double off = std::sqrt(squares.distance / squares.expected);
  const std::string how_far =
      fmt::format("{} is {} off as a whole", tensor.name, off < 10 ? fmt::format("{:.1f}%", 100 * off) : "far");
  if (wrong.count > 0) {
    verdict.failure =
        fmt::format("{} is {}{}, expected {:.{}g} ± {:.2g}; {} of {} compared elements are wrong (kernel {})",
                    element_name(tensor, wrong.index), shown(wrong.index),
                    std::isnan(actual[wrong.index]) ? " or unwritten" : "", wrong.expected.value,
                    is_float(tensor.dtype) ? 9 : 16, wrong.expected.error, wrong.count, written.elements(), kernel);
  } else if (off > kFarOff && !rounding_reaches(output, std::sqrt(squares.distance))) {
    verdict.failure = fmt::format("{}, which is more than rounding can explain (kernel {})", how_far, kernel);
  } else if (open.count > 0) {
    const std::optional<TensorId> cause = input_without_numbers();
    verdict.doubt = fmt::format(
        "{}, which the kernel {} treats in its own way, so the check could not tell whether {} of {} elements are "
        "right: {} is {}, and {:.9g} in float64",
        cause ? "the data of " + graph_.tensors[*cause].name + " holds NaN or infinity"
              : "the data leads to an overflow or to the edge of a function's domain",
        step_.kernel, open.count, written.elements(), element_name(tensor, open.index), shown(open.index),
        open.expected.value);
  } else if (off > kFarOff) {
    verdict.doubt = fmt::format(
        "{}, but with this data rounding alone can move it that far, so the check could not tell whether it is right",
        how_far);
  }
  return verdict;
}

}  // namespace tbench
