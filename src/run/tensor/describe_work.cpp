#include "run/tensor/describe_work.hpp"

#include "graph/needed_work.hpp"
#include "graph/opaque.hpp"

namespace tbench {
namespace {

/// Leaves out what is not known. A runtime may compute in any type and by any algorithm, so there is no roofline.
void describe_opaque_work(const OpaqueWork& known, Work& work) {
  work.flops = known.flops;
  work.parameters = known.parameters;
  work.output_shapes = known.output_shapes;
  work.bytes.reset();
  work.needed_bytes.reset();
  work.needed_flops.reset();
}

}  // namespace

Work describe_work(const Workload& workload, const Plan& plan, int threads) {
  const Graph& graph = workload.graph;
  const Cost cost = cost_of(graph);
  const Cost needed = needed_cost_of(graph);
  const bool on_host = plan.device.starts_with("cpu");
  Work work{.flops = cost.flops,
            .bytes = cost.bytes,
            .needed_flops = needed.flops,
            .needed_bytes = needed.bytes,
            .parameters = cost.parameters,
            .planned_memory = on_host ? plan.host_bytes : plan.device_bytes};
  if (workload.items > 0) {
    work.items = workload.items;
    work.item = workload.item;
  }
  if (workload.item == kTokens) work.bytes = needed.bytes;  // most of a table or a cache lies untouched
  if (workload.batch > 0) work.batch = workload.batch;
  if (on_host) work.threads = threads;
  if (!plan.device_name.empty()) work.device_name = plan.device_name;
  if (!plan.library_hash.empty()) work.library_hash = plan.library_hash;
  for (const TensorId output : graph.outputs) {
    if (graph.tensors[output].overwrites == kNone) work.output_shapes.push_back(graph.tensors[output].shape);
  }
  int64_t group = 0;
  for (const Step& step : plan.steps) {
    if (!step.timed) continue;
    *work.needed_flops -= step.saved_flops;
    if (step.nodes.empty()) work.placement.push_back({step.label, plan.device, step.kernel, group, true});
    for (const NodeId id : step.nodes) {
      if (!graph.nodes[id].timed) continue;
      work.placement.push_back({graph.nodes[id].name, plan.device, step.kernel, group});
      if (id == step.nodes[0] && !step.algorithm.empty()) work.placement.back().algorithm = step.algorithm;
    }
    ++group;
  }
  if (is_opaque(graph)) describe_opaque_work(opaque_work(graph), work);
  return work;
}

}  // namespace tbench
