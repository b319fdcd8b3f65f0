#include "check/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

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
  void add(const Finding& later) { *this = count == 0 ? later : Finding{count + later.count, index, expected}; }
};

void for_each_stretch(Operand& operand, int64_t first, int64_t end, const auto& visit) {
  StretchBuffer buffer;
  for (; first < end; first += Stretch::kLongest) {
    const Stretch stretch = buffer.at(first, std::min(Stretch::kLongest, end - first));
    operand.read(stretch);
    visit(stretch);
  }
}

}  // namespace

/// What a range of a tensor's elements showed.
struct StepComparison::Tally {
  Squares squares;
  Finding wrong, open;
  bool all_finite = true;
  double worst = 0;
  /// Of the elements that passed the screen, the one that came nearest to failing it, and how near.
  int64_t nearest = 0;
  double nearness = 0;

  void add(const Tally& later) {
    squares = {squares.distance + later.squares.distance, squares.expected + later.squares.expected,
               squares.actual + later.squares.actual};
    wrong.add(later.wrong);
    open.add(later.open);
    all_finite &= later.all_finite;
    worst = std::max(worst, later.worst);
    if (later.nearness > nearness) nearest = later.nearest;
    nearness = std::max(nearness, later.nearness);
  }
};

StepComparison::StepComparison(const Graph& graph, const Step& step, const std::map<TensorId, Values>& given,
                               std::optional<double> tolerance, Ranks* ranks)
    : graph_(graph),
      step_(step),
      given_(given),
      options_{.tolerance = tolerance,
               .ranks = ranks,
               .algorithm_rounding = step.algorithm_rounding,
               .tile_rounding = step.tile_rounding,
               .library = step.by_library},
      screens_(std::ranges::any_of(step.nodes, [&](NodeId id) { return graph.nodes[id].op->screens; })),
      sums_(!std::ranges::all_of(step.nodes, [&](NodeId id) { return graph.nodes[id].is_elementwise(); })) {
  for (const auto& [input, values] : given) cost_ += graph.tensors[input].elements();
}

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
    Operand& expected = reference(output, screening, true);
    const int64_t elements = graph_.tensors[output].elements();
    std::vector<double> by_thread(team_size());
    in_parallel(elements, cost_ + elements, [&](int64_t first, int64_t end) {
      double squares = 0;
      for_each_stretch(expected, first, end, [&](const Stretch& some) {
        for (const double error : std::span(some.errors, some.count)) squares += error < kOpen ? error * error : 0;
      });
      by_thread[team_member()] += squares;
    });
    return std::sqrt(std::reduce(by_thread.begin(), by_thread.end())) >= distance;
  };
  return reaches(true) || (screens_ && reaches(false));
}

std::optional<TensorId> StepComparison::input_without_numbers() {
  std::call_once(inputs_scanned_, [&] {
    for (const auto& [input, values] : given_) {
      const int64_t count = graph_.tensors[input].elements();
      std::atomic<bool> found = false;
      in_parallel(count, count, [&](int64_t index, int64_t end) {
        while (index < end && std::isfinite(values[index])) ++index;
        if (index < end) found = true;
      });
      if (found) return void(input_without_numbers_ = input);
    }
  });
  return input_without_numbers_;
}

StepComparison::Tally StepComparison::judge(TensorId output, const Values& actual, int64_t first, int64_t end) {
  const Tensor& tensor = graph_.tensors[output];
  const int64_t most_confirmed = 1 + kMostConfirmed * (end - first) / tensor.elements();
  Operand& exact = reference(output, false);
  Tally tally;
  double bar = 0;  // an element is looked at alone if it is out of bounds, or comes nearer to that than any yet

  const auto judge_one = [&](int64_t index, Estimate expected) {
    const double seen = actual[index];
    double used = excess(seen, expected, tensor.dtype, sums_);
    if (expected.error < kOpen && used > bar) {
      bar = std::min(used, 1.0);
      if (screens_ && used <= 1) {
        tally.nearest = index;
        tally.nearness = used;
      } else {
        if (screens_ && tally.wrong.count < most_confirmed) expected = exact.at(index);
        used = excess(seen, expected, tensor.dtype, sums_);
        if (std::isfinite(used)) tally.worst = std::max(tally.worst, used);
      }
    }
    tally.all_finite &= std::isfinite(seen);
    // A library's kernel may carry a NaN of its inputs to other elements.
    if (expected.error == kOpen || (used > 1 && !std::isfinite(seen) && step_.by_library && input_without_numbers())) {
      const Estimate near{expected.value, kFarOff * std::fabs(expected.value)};
      if (excess(seen, near, tensor.dtype, sums_) > 1) tally.open.add(index, expected);
      return;
    }
    if (used > 1) tally.wrong.add(index, expected);
    if (!std::isfinite(seen - expected.value)) return;
    tally.squares.distance += std::pow(seen - expected.value, 2);
    tally.squares.expected += expected.value * expected.value;
    tally.squares.actual += seen * seen;
  };
  for_each_stretch(reference(output, true), first, end, [&](const Stretch& stretch) {
    if (actual.visit([&](auto all) { return add_if_within(bar, all + stretch.first, stretch, tally.squares); })) return;
    for (int64_t i = 0; i < stretch.count; ++i) judge_one(stretch.first + i, stretch[i]);
  });
  return tally;
}

StepComparison::Tally StepComparison::judge(TensorId output, const Values& actual) {
  const Tensor& tensor = graph_.tensors[output];
  // Making a reference takes the team, so both are made before it sets out.
  reference(output, true);
  Operand& exact = reference(output, false);
  std::vector<Tally> by_thread(team_size());
  in_parallel(tensor.elements(), cost_ + tensor.elements(),
              [&](int64_t first, int64_t end) { by_thread[team_member()].add(judge(output, actual, first, end)); });
  Tally whole;
  for (const Tally& tally : by_thread) whole.add(tally);
  if (whole.nearness == 0) return whole;
  const Estimate expected = exact.at(whole.nearest);
  const double used = excess(actual[whole.nearest], expected, tensor.dtype, sums_);
  if (std::isfinite(used)) whole.worst = std::max(whole.worst, used);
  if (used > 1 && whole.wrong.count == 0) whole.wrong.add(whole.nearest, expected);
  return whole;
}

TensorVerdict StepComparison::compare(TensorId output, const HostTensor& written) {
  const Tensor& tensor = graph_.tensors[output];
  const Values actual = values_of(written);
  const auto shown = [&](int64_t index) {
    return is_float(tensor.dtype) ? fmt::format("{}", static_cast<float>(actual[index]))
                                  : fmt::format("{:.0f}", actual[index]);
  };
  const Tally tally = judge(output, actual);
  const Squares& squares = tally.squares;
  const Finding &wrong = tally.wrong, &open = tally.open;
  TensorVerdict verdict{
      .worst = tally.worst, .all_finite = tally.all_finite, .all_zeros = squares.actual == 0 && tally.all_finite};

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
