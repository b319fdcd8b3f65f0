#include "backends/cpu/cpu_backend.hpp"

#include <hwy/base.h>

#include <algorithm>

#include "backends/cpu/isa.hpp"
#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/simd/targets.hpp"
#include "base/error.hpp"
#include "graph/op.hpp"
#include "machine/limits.hpp"

namespace tbench::cpu {
namespace {

using Lower = void (*)(Lowering&);

/// Who can supply each op. `impl: auto` takes the SIMD kernel where there is one, and else oneDNN's.
struct Suppliers {
  std::string_view op;
  Lower simd;
  Lower onednn;
};

constexpr Suppliers kSuppliers[] = {
    {"matmul", nullptr, onednn_matmul},
    {"linear", nullptr, onednn_linear},
    {"linear_backward_data", nullptr, onednn_linear_data},
    {"linear_backward_weights", nullptr, onednn_linear_weights},
    {"conv2d", nullptr, onednn_convolution},
    {"conv2d_backward_data", nullptr, onednn_convolution_data},
    {"conv2d_backward_weights", nullptr, onednn_convolution_weights},
    {"maxpool2d", nullptr, onednn_pool},
    {"avgpool2d", nullptr, onednn_pool},
    {"maxpool2d_backward", nullptr, onednn_pool_backward},
    {"avgpool2d_backward", nullptr, onednn_pool_backward},
    {"batchnorm", simd_batchnorm, onednn_batchnorm},
    {"batchnorm_training", simd_batchnorm, onednn_batchnorm},
    {"batchnorm_backward", simd_batchnorm_backward, onednn_batchnorm_backward},
    {"layernorm", simd_row_norm, onednn_row_norm},
    {"rmsnorm", simd_row_norm, onednn_row_norm},
    {"layernorm_backward", simd_row_norm_backward, onednn_layernorm_backward},
    // oneDNN 3.13's is wrong: it subtracts the mean of dy * scale, a term that only layernorm has.
    {"rmsnorm_backward", simd_row_norm_backward, nullptr},
    {"softmax", simd_softmax, onednn_softmax},
    {"softmax_backward", simd_softmax_backward, onednn_softmax_backward},
    {"cross_entropy", simd_cross_entropy, nullptr},
    {"cross_entropy_backward", simd_cross_entropy_backward, nullptr},
    {"attention", simd_attention, nullptr},
    {"attention_backward", simd_attention_backward, nullptr},
    {"sum", simd_reduction, onednn_reduction},
    {"mean", simd_reduction, onednn_reduction},
    {"amax", simd_reduction, onednn_reduction},
    {"global_avgpool", simd_reduction, onednn_reduction},
    // These only move data, and serve under every `impl`.
    {"broadcast", lower_broadcast, lower_broadcast},
    {"reshape", lower_reshape, lower_reshape},
    {"permute", lower_permute, lower_permute},
    {"concat", lower_concat, lower_concat},
    {"slice", lower_slice, lower_slice},
    {"allreduce", lower_allreduce, lower_allreduce},
};

Lower choose_lowering(const Node& node, const std::string& impl) {
  if (node.is_elementwise()) return impl == "onednn" ? onednn_elementwise : lower_program;
  const auto* row = std::ranges::find(kSuppliers, node.op->name, &Suppliers::op);
  if (row == std::end(kSuppliers)) throw Unsupported("the CPU has no kernel for {}", node.op->name);
  if (impl == "auto" || row->simd == row->onednn) return row->simd != nullptr ? row->simd : row->onednn;
  const Lower lower = impl == "simd" ? row->simd : (impl == "onednn" ? row->onednn : nullptr);
  if (lower == nullptr) throw Unsupported("`impl: {}` has no kernel for {}; use `impl: auto`", impl, node.op->name);
  return lower;
}

/// The node that picks the kernel: the first that is not elementwise, if there is one.
const Node& leading_node(const Graph& graph, const Group& group) {
  const auto found = std::ranges::find_if(group, [&](NodeId id) { return !graph.nodes[id].is_elementwise(); });
  return graph.nodes[found == group.end() ? group[0] : *found];
}

std::vector<Group> choose_groups(const Graph& graph, const CompileOptions& options) {
  const bool onednn_only = options.impl == "onednn";
  std::vector<Group> groups;
  for (Group& group : group_nodes(graph, options.fuse, [&](const Group& group, NodeId node) {
         return joins_as_post_op(graph, group, node) || (!onednn_only && joins_batchnorm(graph, group, node));
       })) {
    if (onednn_only && leading_node(graph, group).is_elementwise()) {
      for (const NodeId member : group) groups.push_back({member});  // oneDNN has no kernel for an expression
    } else {
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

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
  const std::string_view remedy = !multiplies_natively(x.dtype)       ? "use `dtype: f32`"
                                  : lowering.options.impl == "onednn" ? "try `impl: auto` or other sizes"
                                                                      : "try other sizes";
  throw Unsupported(
      "oneDNN has no {} kernel for {} on this CPU ({}), with an input of {}: {}, or `optional: true` to skip it",
      name_of(x.dtype), node.name, simd::current_isa(), shape_text(x.shape), remedy);
}

void lower_group(Lowering& lowering) {
  const Node& node = leading_node(lowering.graph, lowering.group());
  const DType dtype = lowering.graph.input(node, 0).dtype;
  try {
    choose_lowering(node, lowering.options.impl)(lowering);
  } catch (const dnnl::error&) {
    explain_refusal(lowering, node);
  }
  const bool multiplies = node.op->terms && node.op->name.find("pool") == std::string::npos;
  if (multiplies && !multiplies_natively(dtype)) {
    const std::string& isa = lowering.options.isa;
    lowering.warn(fmt::format("this CPU has no {} arithmetic{}, so the kernel {} emulates it in f32", name_of(dtype),
                              isa.empty() ? "" : fmt::format(" up to `isa: {}`", isa), lowering.kernel_name()));
  }
}

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options) {
  constexpr std::string_view kImpls[] = {"auto", "onednn", "simd", "libm"};
  if (std::ranges::count(kImpls, options.impl) == 0) {
    throw Unsupported("`impl: {}` is not for the CPU, which has auto, onednn, simd and libm", options.impl);
  }
  if (graph.dtype == DType::tf32) throw Unsupported("the CPU has no tf32 arithmetic; use `dtype: f32`");
  const std::optional<std::string> isa_warning = limit_instruction_set(options.isa);

  Schedule schedule = Lowering(graph, options, choose_groups(graph, options)).run(lower_group);
  schedule.plan.device = "cpu:0";
  if (isa_warning) schedule.plan.warnings.push_back(*isa_warning);
  return make_executable(graph, std::move(schedule));
}

std::string onednn_version() {
  const dnnl::version_t* version = dnnl::version();
  return fmt::format("{}.{}.{}", version->major, version->minor, version->patch);
}

std::string highway_version() { return fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH); }

}  // namespace tbench::cpu
