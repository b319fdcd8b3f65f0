#include "backends/cpu/cpu_backend.hpp"

#include <hwy/base.h>

#include <algorithm>

#include "backends/cpu/groups.hpp"
#include "backends/cpu/isa.hpp"
#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/simd/targets.hpp"
#include "backends/kernel_choice.hpp"
#include "base/error.hpp"
#include "graph/op.hpp"
#include "machine/limits.hpp"

namespace tbench::cpu {
namespace {

constexpr auto kLowerings = candidate_column<Lower*>([](const CandidateRow& row) { return row.on_cpu; });

/// The tensors that live at one time, were every node a kernel of its own.
int64_t estimated_bytes(const Graph& graph) {
  const auto readers = graph.readers();
  const int end = graph.nodes.size();
  std::vector<Lifetime> lives;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    const bool lasts = tensor.is_source() || readers[id].empty();
    lives.push_back({tensor.bytes(), tensor.producer, lasts ? end : readers[id].back()});
  }
  return lay_out_arena(lives, 1).bytes;
}

/// oneDNN's own message names no cause, and it also declines tensors that are only too large.
[[noreturn]] void explain_refusal(const Lowering& lowering, const Node& node) {
  const Tensor& x = lowering.graph.input(node, 0);
  if (onednn_has_code_for(x.dtype)) {
    const int64_t needed = estimated_bytes(lowering.graph);
    if (const std::optional<int64_t> available = available_memory(); available && needed > *available) {
      throw Error("the case needs {:.2f} GB of memory, and {:.2f} GB is available; use smaller sizes", needed / 1e9,
                  *available / 1e9);
    }
  }
  const bool is_stored_half = is_half(x.dtype) && lowering.graph.dtype == DType::f32;
  const std::string_view remedy = !multiplies_natively(x.dtype)
                                      ? (is_stored_half ? "make that tensor f32" : "use `dtype: f32`")
                                  : lowering.options.impl == "onednn" ? "try `impl: auto` or other sizes"
                                                                      : "try other sizes";
  throw Unsupported(
      "oneDNN has no {} kernel for {} on this CPU ({}), with an input of {}: {}, or `optional: true` to skip it",
      name_of(x.dtype), node.name, simd::current_isa(), shape_text(x.shape), remedy);
}

void lower_group(Lowering& lowering, KernelChoice& choice) {
  const Node& node = lowering.graph.nodes[leading_node(lowering.graph, lowering.group())];
  const auto try_lower = [&](size_t row) {
    try {
      kLowerings[row](lowering);
      return !lowering.is_untouched();
    } catch (const dnnl::error&) {
      if (!lowering.is_untouched()) explain_refusal(lowering, node);
      return false;
    }
  };
  if (choice.lower(lowering.graph, node, try_lower)) explain_refusal(lowering, node);
  const DType dtype = lowering.graph.input(node, 0).dtype;
  if (node.op->multiplies && !multiplies_natively(dtype)) {
    const std::string& isa = lowering.options.isa;
    lowering.warn(fmt::format("this CPU has no {} arithmetic{}, so the kernel {} emulates it in f32", name_of(dtype),
                              isa.empty() ? "" : fmt::format(" up to `isa: {}`", isa), lowering.kernel_name()));
  }
}

struct Lowered {
  CpuSchedule schedule;
  std::vector<std::string> warnings;
  Contests open_contests;
};

Lowered lower_graph(const Graph& graph, const CompileOptions& options, const Algorithms& trial = {}) {
  KernelChoice choice(DeviceKind::cpu, options.impl);
  if (graph.dtype == DType::tf32) throw Unsupported("the CPU has no tf32 arithmetic; use `dtype: f32`");
  const std::optional<std::string> isa_warning = limit_instruction_set(options.isa);

  Lowering lowering(graph, options, choose_groups(graph, options), trial);
  CpuSchedule schedule = lowering.run([&](Lowering& current) { lower_group(current, choice); });
  if (const auto warning = choice.finish()) lowering.warn(*warning);
  if (isa_warning) lowering.warn(*isa_warning);
  return {std::move(schedule), std::move(lowering.warnings), std::move(lowering.open_contests)};
}

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options) {
  Lowered lowered = lower_graph(graph, options);
  const auto with_trial = [&](const Algorithms& trial) {
    CompileOptions without_feeds = options;
    without_feeds.copy_inputs = false;
    return lower_graph(graph, without_feeds, trial).schedule;
  };
  if (options.choosing == Choosing::by_race && !lowered.open_contests.empty() &&
      race_algorithms(lowered.open_contests, with_trial))
    lowered = lower_graph(graph, options);
  return make_executable(graph, std::move(lowered.schedule), std::move(lowered.warnings));
}

std::string onednn_version() {
  const dnnl::version_t* version = dnnl::version();
  return fmt::format("{}.{}.{}", version->major, version->minor, version->patch);
}

std::string highway_version() { return fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH); }

}  // namespace tbench::cpu
