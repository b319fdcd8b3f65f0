#include "check/check.hpp"

#include <algorithm>
#include <map>
#include <ranges>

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
    for (const Step& step : executable_.plan().steps) borders_.push_back(compared_border_of(step));
    if (const CheckOutcome* earlier = options_.earlier)
      outcome_ = {.conclusive = earlier->conclusive, .worst = earlier->worst, .warnings = earlier->warnings};
    for (size_t step = 0; step < borders_.size(); ++step) {
      if (!repeats_earlier_check(step)) check_step(step);
      std::erase_if(held_, [&](const auto& entry) { return !is_read_soon_after(step, entry.first); });
      if (outcome_.failure && options_.ranks == nullptr) break;  // ranks would wait for each other
    }
    if (!outcome_.failure) check_outputs_stayed();
    return std::move(outcome_);
  }

 private:
  void fail(std::string reason) {
    if (!outcome_.failure) outcome_.failure = std::move(reason);
  }

  Border compared_border_of(const Step& step) const {
    Border border = border_of(graph_, readers_, step.nodes);
    std::erase_if(border.outputs,
                  [&](TensorId output) { return readers_[output].empty() && !graph_.is_output(output); });
    return border;
  }

  bool is_read_soon_after(size_t step, TensorId tensor) const {
    constexpr size_t kStepsAhead = 4;  // reaches from a layer's one gradient to its other, past the weight's update
    return std::ranges::any_of(borders_ | std::views::drop(step + 1) | std::views::take(kStepsAhead),
                               [&](const Border& later) { return std::ranges::count(later.inputs, tensor) > 0; });
  }

  HostTensor read_unchanged(size_t step, TensorId tensor) {
    if (graph_.tensors[tensor].is_source()) return sources_(tensor);
    const std::optional<size_t> on_device = steps_.fingerprint_on_device(step, tensor);
    const HostTensor values = on_device && held_.contains(tensor) ? held_[tensor] : steps_.read(step, tensor);
    if (on_device) held_[tensor] = values;
    if ((on_device ? *on_device : fingerprint(values)) != written_.at(tensor)) {
      fail(fmt::format("{} changed between the kernel that wrote it and one that reads it",
                       graph_.tensors[tensor].name));
    }
    return values;
  }

  HostTensor read_written(size_t step, TensorId tensor) {
    const HostTensor values = steps_.read(step, tensor);
    const std::optional<size_t> on_device = steps_.fingerprint_on_device(step, tensor);
    written_[tensor] = on_device ? *on_device : fingerprint(values);
    if (on_device) {
      outcome_.on_device[tensor] = *on_device;
      held_[tensor] = values;
    }
    return values;
  }

  void run_step(size_t step) {
    if (options_.poisons) steps_.poison(step);
    steps_.run_step(step);
  }

  /// Runs a step whose inputs are what they were in the earlier check, and tells whether its outputs are so too. Then
  /// the host need not see either.
  bool repeats_earlier_check(size_t step) {
    if (options_.earlier == nullptr) return false;
    const std::map<TensorId, size_t>& earlier = options_.earlier->on_device;
    const auto is_as_before = [&](TensorId tensor) {
      return graph_.tensors[tensor].is_source() ||
             (earlier.contains(tensor) && steps_.fingerprint_on_device(step, tensor) == earlier.at(tensor));
    };
    const auto& [inputs, outputs] = borders_[step];
    const auto may_run_twice = [&](TensorId output) {
      const Tensor& tensor = graph_.tensors[output];  // ranks build a sum's reference together, or not at all
      return earlier.contains(output) && tensor.overwrites == kNone &&
             !graph_.nodes[tensor.producer].is(OpKind::allreduce);
    };
    const auto was_written_so = [&](TensorId input) {
      return graph_.tensors[input].is_source() || (earlier.contains(input) && written_.at(input) == earlier.at(input));
    };
    if (!std::ranges::all_of(outputs, may_run_twice) || !std::ranges::all_of(inputs, was_written_so) ||
        !std::ranges::all_of(inputs, is_as_before))
      return false;
    run_step(step);
    if (!std::ranges::all_of(outputs, is_as_before)) return false;
    for (const TensorId output : outputs) outcome_.on_device[output] = written_[output] = earlier.at(output);
    return true;
  }

  void check_step(size_t index) {
    const auto& [inputs, outputs] = borders_[index];
    std::map<TensorId, Values> given;
    for (const TensorId input : inputs) given[input] = values_of(read_unchanged(index, input));
    std::vector<TensorVerdict> verdicts;
    do {
      run_step(index);
      const Step step = executable_.plan().steps[index];
      StepComparison comparison(graph_, step, given, options_.tolerance, options_.ranks);
      verdicts.clear();
      for (const TensorId output : outputs) verdicts.push_back(comparison.compare(output, read_written(index, output)));
    } while (gives_way(index, verdicts));
    for (size_t place = 0; place < outputs.size(); ++place) record(graph_.tensors[outputs[place]], verdicts[place]);
  }

  /// Not after timing, which was of the kernel that failed.
  bool gives_way(size_t step, const std::vector<TensorVerdict>& verdicts) {
    const auto failed = std::ranges::find_if(verdicts, [](const auto& verdict) { return verdict.failure.has_value(); });
    return failed != verdicts.end() && !outcome_.failure && options_.earlier == nullptr &&
           steps_.give_way(step, *failed->failure);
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
    } else if (verdict.all_zeros && tensor.elements() >= kTooManyToBeZeroByChance && graph_.pass == Pass::forward &&
               !graph_.nodes[tensor.producer].is(OpKind::broadcast)) {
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
  std::vector<Border> borders_;         ///< by step, with the outputs that are compared
  /// The host's copies of tensors that the device vouches for, which saves fetching them for their readers.
  std::map<TensorId, HostTensor> held_;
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
        const bool is_widened = !is_float(tensor.dtype) && size_of(tensor.dtype) > 1;
        const size_t of_copy = is_widened ? sizeof(double) : (tensor.image ? sizeof(float) : 0);  // padded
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

size_t output_fingerprint(Executable& executable, TensorId output) {
  const std::optional<size_t> on_device = executable.output_fingerprint_on_device(output);
  return on_device ? *on_device : fingerprint(executable.output(output));
}

std::vector<size_t> output_fingerprints(const Graph& graph, Executable& executable) {
  std::vector<size_t> all(graph.outputs.size());
  std::ranges::transform(graph.outputs, all.begin(),
                         [&](TensorId output) { return output_fingerprint(executable, output); });
  return all;
}

}  // namespace tbench
