#include "run/describe_work.hpp"

#include <algorithm>
#include <chrono>

namespace tbench {
namespace {

ProfileEntry entry_for(const Graph& graph, const Step& step) {
  ProfileEntry entry{.node = step.label, .kernel = step.kernel};
  for (const NodeId id : step.nodes) {
    entry.node += (entry.node.empty() ? "" : "+") + graph.nodes[id].name;
    if (graph.nodes[id].timed) entry.flops += flops_of(graph, graph.nodes[id]);
  }
  return entry;
}

}  // namespace

Work describe_work(const Workload& workload, const Plan& plan, int threads) {
  const Graph& graph = workload.graph;
  const Cost cost = cost_of(graph);
  const bool on_host = plan.device.starts_with("cpu");
  Work work{.flops = cost.flops,
            .bytes = cost.bytes,
            .parameters = cost.parameters,
            .planned_memory = on_host ? plan.host_bytes : plan.device_bytes};
  if (workload.images > 0) work.images = workload.images;
  if (on_host) work.threads = threads;
  if (!plan.device_name.empty()) work.device_name = plan.device_name;
  if (!plan.library_hash.empty()) work.library_hash = plan.library_hash;
  for (const TensorId output : graph.outputs) {
    if (graph.tensors[output].overwrites == kNone) work.output_shapes.push_back(graph.tensors[output].shape);
  }
  int64_t group = 0;
  for (const Step& step : plan.steps) {
    if (!step.timed) continue;
    if (step.nodes.empty()) work.placement.push_back({step.label, plan.device, step.kernel, group, true});
    for (const NodeId id : step.nodes) {
      if (graph.nodes[id].timed) work.placement.push_back({graph.nodes[id].name, plan.device, step.kernel, group});
    }
    ++group;
  }
  return work;
}

std::vector<ProfileEntry> profile_steps(const Graph& graph, const Plan& plan, GraphRunnable& runnable,
                                        const std::function<bool(bool)>& agree) {
  constexpr size_t kLeastPasses = 3;
  constexpr size_t kMostPasses = 1000;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  std::vector<std::vector<double>> seconds(runnable.timed_steps().size());
  while (agree(seconds[0].size() < kLeastPasses ||
               (seconds[0].size() < kMostPasses && std::chrono::steady_clock::now() < deadline))) {
    for (size_t index = 0; index < seconds.size(); ++index) seconds[index].push_back(runnable.run_timed_step(index));
  }

  std::vector<ProfileEntry> profile;
  double total = 0;
  for (size_t index = 0; index < seconds.size(); ++index) {
    ProfileEntry& entry = profile.emplace_back(entry_for(graph, plan.steps[runnable.timed_steps()[index]]));
    std::ranges::sort(seconds[index]);
    total += entry.time =
        1e6 * seconds[index][seconds[index].size() / 4];  // the lower quartile shrugs off disturbances
  }
  for (ProfileEntry& entry : profile) entry.share = total > 0 ? entry.time / total : 0;
  return profile;
}

}  // namespace tbench
