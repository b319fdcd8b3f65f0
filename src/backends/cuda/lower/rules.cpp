// Hands each group of nodes to its candidates.
#include "backends/cuda/lower/rules.hpp"

#include "backends/kernel_choice.hpp"
#include "base/error.hpp"

namespace tbench::cuda {
namespace {

constexpr auto kRules = candidate_column<Lower*>([](const CandidateRow& row) { return row.on_cuda; });

void lower_group(Lowering& lowering, KernelChoice& choice, const Group& group) {
  const Graph& graph = lowering.graph;
  const Task task{group, border_of(graph, lowering.readers, group), leading_node(graph, group)};
  const Node& node = lowering.main(task);
  const std::optional<Supplier> declined = choice.lower(graph, node, [&](size_t row) {
    return lowering.try_stage(task, kRules[row], kCandidates[row].supplier != Supplier::nvrtc);
  });
  if (!declined) return;
  const std::string& refusal = lowering.device.cudnn.last_refusal();
  throw Unsupported("{} has no kernel for {} ({}) with these sizes, in {} and this layout{}{}", name_of(*declined),
                    node.name, node.op->name, name_of(graph.dtype),
                    declined == Supplier::cudnn && !refusal.empty() ? " (" + refusal + ")" : "",
                    lowering.options.impl == "auto" ? "" : "; try `impl: auto`");
}

}  // namespace

void lower_groups(Lowering& lowering) {
  KernelChoice choice(DeviceKind::cuda, lowering.options.impl);
  for (const Group& group : choose_groups(lowering.graph, lowering.options)) lower_group(lowering, choice, group);
  if (const auto warning = choice.finish()) lowering.lowered.warnings.push_back(*warning);
}

}  // namespace tbench::cuda
