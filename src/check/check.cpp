#include "check/check.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>

#include "backends/fusion.hpp"
#include "base/error.hpp"
#include "check/interpreter.hpp"
#include "check/sample.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

constexpr double kElementCost = 80;       // in multiply-adds: what the interpreter spends around each element
constexpr double kLeastStepBudget = 1e7;  // however many steps share the budget
constexpr int64_t kLeastSample = 64;
constexpr int64_t kMostNonFiniteChecked = 4096;

double cost_of_step(const Graph& graph, const Step& step) {
  double cost = 0;
  for (const NodeId id : step.nodes) {
    const Node& node = graph.nodes[id];
    const double terms = node.op->terms ? node.op->terms(graph, node) : 0;
    cost +=
        graph.output(node).elements() * (terms + kElementCost * std::max<size_t>(node.program.instructions.size(), 1));
  }
  return cost;
}

std::string position_text(int64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) position[axis] = index % shape[axis];
  return fmt::format("[{}]", fmt::join(position, ", "));
}

/// The error as a share of what is allowed; infinite where only one side is a number.
double excess(float actual, const Estimate& expected, DType dtype) {
  const double error = std::fabs(actual - expected.value);
  if (error <= expected.error && std::isfinite(error)) return error == 0 ? 0 : error / expected.error;
  if (std::isnan(expected.value)) return std::isnan(actual) ? 0 : INFINITY;
  if (actual == round_to(dtype, expected.value)) return 0;  // both overflowed
  return std::isfinite(error) && expected.error > 0 ? error / expected.error : INFINITY;
}

class Checker {
 public:
  Checker(const Graph& graph, Executable& executable, const SourceValues& sources, const CheckOptions& options)
      : graph_(graph), executable_(executable), sources_(sources), options_(options), readers_(graph.readers()) {}

  CheckOutcome run() && {
    const std::vector<Step> steps = executable_.plan().steps;
    double total = 0;
    for (const Step& step : steps) total += cost_of_step(graph_, step);
    // A sampled element misses the caches, and costs several times as much as one in a row.
    const double each = total <= options_.budget
                            ? total
                            : std::max(options_.budget / 4 / steps.size(), std::min(kLeastStepBudget, options_.budget));
    for (size_t index = 0; index < steps.size(); ++index) {
      check_step(index, steps[index], std::min(1.0, each / std::max(cost_of_step(graph_, steps[index]), 1.0)));
      if (outcome_.failure && options_.ranks == nullptr) break;  // ranks would wait for each other
    }
    if (!outcome_.failure) check_outputs_stayed();
    outcome_.compared = elements_ > 0 ? static_cast<double>(compared_) / elements_ : 0;
    return std::move(outcome_);
  }

 private:
  void fail(std::string reason) {
    if (!outcome_.failure) outcome_.failure = std::move(reason);
  }

  std::vector<float> read_unchanged(size_t step, TensorId tensor) {
    if (graph_.tensors[tensor].is_source()) return sources_(tensor);
    std::vector<float> values = executable_.read(step, tensor);
    if (fingerprint(values) != written_.at(tensor)) {
      fail(fmt::format("{} changed between the kernel that wrote it and one that reads it",
                       graph_.tensors[tensor].name));
    }
    return values;
  }

  void check_step(size_t index, const Step& step, double share) {
    const Border border = border_of(graph_, readers_, step.nodes);
    std::map<TensorId, std::vector<float>> inputs;
    std::map<TensorId, Values> given;
    for (const TensorId input : border.inputs)
      given[input].floats = (inputs[input] = read_unchanged(index, input)).data();
    executable_.poison(index);
    executable_.run_step(index);

    Interpreter reference(graph_, step.nodes, given, options_.tolerance, options_.ranks);
    for (const TensorId output : border.outputs) {
      if (readers_[output].empty() && !graph_.is_output(output)) continue;
      const std::vector<float> actual = executable_.read(index, output);
      written_[output] = fingerprint(actual);
      compare(step, graph_.tensors[output], actual, reference[output], share);
    }
  }

  std::vector<IndexRange> indices_to_compare(const Tensor& tensor, std::span<const float> actual, double share) const {
    const Node& node = graph_.nodes[tensor.producer];
    const int64_t count = std::max<int64_t>(kLeastSample, std::ceil(share * actual.size()));
    if (count >= std::ssize(actual)) return {{0, std::ssize(actual)}};
    const uint64_t seed = options_.seed + tensor.producer;
    auto ranges = node.op->slabs ? sample_slabs(actual.size(), node.op->slabs(graph_, node), count, seed)
                                 : sample_elements(tensor.shape, count, seed);
    const auto add_first = [&](int64_t most, auto is_wanted) {
      for (int64_t index = 0; index < std::ssize(actual) && most > 0; ++index) {
        if (!is_wanted(actual[index])) continue;
        ranges.push_back({index, index + 1});
        --most;
      }
    };
    // A sample can miss all that a sparse gradient holds.
    const auto is_blank = [&](IndexRange range) {
      return std::ranges::all_of(actual.subspan(range.first, range.end - range.first), std::logical_not());
    };
    if (std::ranges::all_of(ranges, is_blank))
      add_first(kLeastSample, [](float value) { return std::isnormal(value); });
    // Poison that is left is NaN, so every element that is no number is looked at too.
    add_first(kMostNonFiniteChecked, [](float value) { return !std::isfinite(value); });
    return ranges;
  }

  void compare(const Step& step, const Tensor& tensor, std::span<const float> actual, Operand& reference,
               double share) {
    int64_t compared = 0;
    int64_t wrong = 0;
    int64_t first_wrong = 0;
    int64_t not_finite = 0;
    int64_t zeros = 0;
    for (const auto [first, end] : indices_to_compare(tensor, actual, share)) {
      compared += end - first;
      for (int64_t index = first; index < end; ++index) {
        const double used = excess(actual[index], reference.at(index), tensor.dtype);
        if (used > 1 && wrong++ == 0) first_wrong = index;
        if (std::isfinite(used)) outcome_.worst = std::max(outcome_.worst, used);
        not_finite += !std::isfinite(actual[index]);
        zeros += actual[index] == 0;
      }
    }
    elements_ += actual.size();
    compared_ += std::min(compared, std::ssize(actual));
    if (wrong > 0) {
      const Estimate expected = reference.at(first_wrong);
      fail(fmt::format("{}{} is {}{}, expected {:.9g} ± {:.2g}; {} of {} compared elements are wrong (kernel {}{})",
                       tensor.name, position_text(first_wrong, tensor.shape), actual[first_wrong],
                       std::isnan(actual[first_wrong]) ? " or unwritten" : "", expected.value, expected.error, wrong,
                       compared, step.kernel, tensor.image && graph_.layout == Layout::nhwc ? ", layout nhwc" : ""));
    } else if (outcome_.warnings.empty() && not_finite > 0) {
      outcome_.warnings.push_back(fmt::format(
          "{} holds NaN or infinity, rightly for these inputs; times may differ from those of ordinary numbers",
          tensor.name));
    } else if (outcome_.warnings.empty() && zeros == compared && std::ssize(actual) >= kLeastSample &&
               (graph_.pass == Pass::forward || compared < std::ssize(actual))) {
      outcome_.warnings.push_back(
          fmt::format("{} is all zeros for these inputs, so the check proves little", tensor.name));
    }
  }

  void check_outputs_stayed() {
    for (const TensorId output : graph_.outputs) {
      outcome_.fingerprints.push_back(fingerprint(read_output(graph_, executable_, output)));
      if (outcome_.fingerprints.back() != written_.at(output)) {
        fail(fmt::format("the output {} was changed by a later kernel", graph_.tensors[output].name));
      }
    }
  }

  const Graph& graph_;
  Executable& executable_;
  const SourceValues& sources_;
  const CheckOptions& options_;
  std::vector<std::vector<NodeId>> readers_;
  std::map<TensorId, size_t> written_;  ///< each tensor's fingerprint as its kernel left it
  int64_t elements_ = 0;
  int64_t compared_ = 0;
  CheckOutcome outcome_;
};

}  // namespace

CheckOutcome check_executable(const Graph& graph, Executable& executable, const SourceValues& sources,
                              const CheckOptions& options) {
  return Checker(graph, executable, sources, options).run();
}

int64_t check_memory(const Graph& graph, const Plan& plan) {
  const auto readers = graph.readers();
  int64_t largest = 0;
  for (const Step& step : plan.steps) {
    const Border border = border_of(graph, readers, step.nodes);
    int64_t floats = 0;
    for (const TensorId input : border.inputs) floats += 2 * graph.tensors[input].elements();  // with a transposed copy
    for (const TensorId output : border.outputs) floats += graph.tensors[output].elements();
    largest = std::max(largest, floats);
  }
  return largest * sizeof(float);
}

size_t fingerprint(std::span<const float> values) {
  uint64_t sum = 0;
  uint64_t weight = 1;  // always odd, so that no change of one element can vanish
  for (const float value : values) {
    sum += std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value + 0.0F) * weight;
    weight += 0x9e3779b97f4a7c16;
  }
  return sum;
}

std::vector<float> read_output(const Graph& graph, Executable& executable, TensorId output) {
  const std::vector<Step>& steps = executable.plan().steps;
  for (size_t index = 0; index < steps.size(); ++index) {
    if (std::ranges::count(steps[index].nodes, graph.tensors[output].producer) != 0)
      return executable.read(index, output);
  }
  throw Error("no kernel computes {}", graph.tensors[output].name);
}

}  // namespace tbench
