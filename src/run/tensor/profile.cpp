#include "run/tensor/profile.hpp"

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

std::vector<double> time_steps_unwatched(GraphRunnable& runnable, const std::function<bool(bool)>& agree) {
  constexpr size_t kLeastPasses = 3;
  constexpr size_t kMostPasses = 1000;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  std::vector<std::vector<double>> seconds(runnable.timed_steps().size());
  while (agree(seconds[0].size() < kLeastPasses ||
               (seconds[0].size() < kMostPasses && std::chrono::steady_clock::now() < deadline))) {
    for (size_t index = 0; index < seconds.size(); ++index) seconds[index].push_back(runnable.run_timed_step(index));
  }

  std::vector<double> times;
  for (std::vector<double>& passes : seconds) {
    std::ranges::sort(passes);
    times.push_back(1e6 * passes[passes.size() / 4]);  // the lower quartile shrugs off disturbances
  }
  return times;
}

std::vector<ProfileEntry> profile_of(const Graph& graph, const Plan& plan, const GraphRunnable& runnable,
                                     std::span<const double> times) {
  std::vector<ProfileEntry> profile;
  double total = 0;
  for (size_t index = 0; index < times.size(); ++index) {
    profile.push_back(entry_for(graph, plan.steps[runnable.timed_steps()[index]]));
    total += profile.back().time = times[index];
  }
  for (ProfileEntry& entry : profile) entry.share = total > 0 ? entry.time / total : 0;
  return profile;
}

}  // namespace tbench
