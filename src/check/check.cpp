#include "check/check.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <utility>
#include "backends/fusion.hpp"
#include "check/comparison.hpp"
#include "check/fingerprint.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

class Checker {
 public:
  Checker(const Graph& graph, Executable& executable, const SourceValues& sources, const CheckOptions& options)
      : graph_(graph),
        executable_(executable),
        steps_(executable),
        sources_(sources),
        options_(options),
        readers_(graph.readers()) {}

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

  HostTensor read_unchanged(size_t step, TensorId tensor) {
    if (graph_.tensors[tensor].is_source()) return sources_(tensor);
    HostTensor values = steps_.read(step, tensor);
    if (fingerprint(values) != written_.at(tensor)) {
      fail(fmt::format("{} changed between the kernel that wrote it and one that reads it",
                       graph_.tensors[tensor].name));
    }
    return values;
  }

  void check_step(size_t index, const Step& step) {
    const Border border = border_of(graph_, readers_, step.nodes);
    std::map<TensorId, Values> given;
    for (const TensorId input : border.inputs) given[input] = values_of(read_unchanged(index, input));
    if (options_.poisons) steps_.poison(index);
    steps_.run_step(index);

    StepComparison comparison(graph_, step, given, options_.tolerance, options_.ranks);
    for (const TensorId output : border.outputs) {
      if (readers_[output].empty() && !graph_.is_output(output)) continue;
      const HostTensor actual = steps_.read(index, output);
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
          "{} holds NaN or infinity, which is correct for these inputs; ordinary numbers may take a different time",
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
  Steps steps_;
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
    int64_t bytes = 0;
    for (const auto& tensors : {border.inputs, border.outputs}) {
      for (const TensorId id : tensors) {
        const Tensor& tensor = graph.tensors[id];
        const size_t of_copy = !is_float(tensor.dtype) ? sizeof(double) : (tensor.image ? sizeof(float) : 0);  // padded
        bytes += tensor.bytes() + tensor.elements() * of_copy;
      }
    }
    // Any other reference streams, but a product's may keep a value and an error for each element.
    for (const NodeId id : step.nodes) {
      const Op& op = *graph.nodes[id].op;
      const size_t bytes_each = op.screens ? 2 * sizeof(float) : (op.multiplies ? sizeof(Estimate) : 0);
      for (const TensorId output : graph.nodes[id].outputs) bytes += bytes_each * graph.tensors[output].elements();
    }
    largest = std::max(largest, bytes);
  }
  return largest;
}

std::vector<size_t> output_fingerprints(const Graph& graph, Executable& executable) {
  std::vector<size_t> all(graph.outputs.size());
  std::ranges::transform(graph.outputs, all.begin(),
                         [&](TensorId output) { return fingerprint(executable.output(output)); });
  return all;
}

}  // namespace tbench
