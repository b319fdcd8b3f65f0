#include "check/check.hpp"

#include <algorithm>
#include <map>

#include "backends/fusion.hpp"
#include "base/error.hpp"
#include "check/comparison.hpp"
#include "check/fingerprint.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

class Checker {
 public:
  Checker(const Graph& graph, Executable& executable, const SourceValues& sources, const CheckOptions& options)
      : graph_(graph), executable_(executable), sources_(sources), options_(options), readers_(graph.readers()) {}

  CheckOutcome run() && {
    const std::vector<Step> steps = executable_.plan().steps;
    for (size_t index = 0; index < steps.size(); ++index) {
      check_step(index, steps[index]);
      if (outcome_.failure && options_.ranks == nullptr) break;  // ranks would wait for each other
    }
    if (!outcome_.failure) check_outputs_stayed();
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

  void check_step(size_t index, const Step& step) {
    const Border border = border_of(graph_, readers_, step.nodes);
    std::map<TensorId, std::vector<float>> inputs;
    std::map<TensorId, Values> given;
    for (const TensorId input : border.inputs)
      given[input].floats = (inputs[input] = read_unchanged(index, input)).data();
    if (options_.poisons) executable_.poison(index);
    executable_.run_step(index);

    StepComparison comparison(graph_, step, given, options_.tolerance, options_.ranks);
    for (const TensorId output : border.outputs) {
      if (readers_[output].empty() && !graph_.is_output(output)) continue;
      const std::vector<float> actual = executable_.read(index, output);
      written_[output] = fingerprint(actual);
      record(graph_.tensors[output], comparison.compare(output, actual));
    }
  }

  /// A fault at one kernel shows at many after it, so only the first of each kind is told.
  void record(const Tensor& tensor, const TensorVerdict& verdict) {
    constexpr int64_t kTooManyToBeZeroByChance = 64;
    outcome_.worst = std::max(outcome_.worst, verdict.worst);
    if (verdict.failure) return fail(*verdict.failure);
    if (verdict.doubt && std::exchange(outcome_.conclusive, false)) outcome_.warnings.push_back(*verdict.doubt);
    if (!outcome_.warnings.empty()) return;
    if (!verdict.all_finite) {
      outcome_.warnings.push_back(fmt::format(
          "{} holds NaN or infinity, rightly for these inputs; times may differ from those of ordinary numbers",
          tensor.name));
    } else if (verdict.all_zeros && tensor.elements() >= kTooManyToBeZeroByChance && graph_.pass == Pass::forward) {
      outcome_.warnings.push_back(
          fmt::format("{} is all zeros for these inputs, so the check proves little", tensor.name));
    }
  }

  void check_outputs_stayed() {
    outcome_.fingerprints = output_fingerprints(graph_, executable_);
    for (size_t index = 0; index < graph_.outputs.size(); ++index) {
      const TensorId output = graph_.outputs[index];
      if (outcome_.fingerprints[index] != written_.at(output))
        fail(fmt::format("the output {} was changed by a later kernel", graph_.tensors[output].name));
    }
  }

  const Graph& graph_;
  Executable& executable_;
  const SourceValues& sources_;
  const CheckOptions& options_;
  std::vector<std::vector<NodeId>> readers_;
  std::map<TensorId, size_t> written_;  ///< each tensor's fingerprint as its kernel left it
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
    for (const TensorId input : border.inputs) floats += 2 * graph.tensors[input].elements();  // with a padded copy
    for (const TensorId output : border.outputs) floats += graph.tensors[output].elements();
    // Any other reference streams, but these keep a value and an error for each element.
    for (const NodeId id : step.nodes) {
      const Node& node = graph.nodes[id];
      const int floats_each = node.op->screens ? 2 : (node.op->name.starts_with("attention") ? 4 : 0);
      for (const TensorId output : node.outputs) floats += floats_each * graph.tensors[output].elements();
    }
    largest = std::max(largest, floats);
  }
  return largest * sizeof(float);
}

std::vector<float> read_output(const Graph& graph, Executable& executable, TensorId output) {
  const std::vector<Step>& steps = executable.plan().steps;
  for (size_t index = 0; index < steps.size(); ++index) {
    if (std::ranges::count(steps[index].nodes, graph.tensors[output].producer) != 0)
      return executable.read(index, output);
  }
  throw Error("no kernel computes {}", graph.tensors[output].name);
}

std::vector<size_t> output_fingerprints(const Graph& graph, Executable& executable) {
  std::vector<size_t> all(graph.outputs.size());
  std::ranges::transform(graph.outputs, all.begin(),
                         [&](TensorId output) { return fingerprint(read_output(graph, executable, output)); });
  return all;
}

}  // namespace tbench
