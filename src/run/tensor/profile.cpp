#include "run/tensor/profile.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>

#include "graph/op.hpp"

namespace tbench {
namespace {

ProfileEntry entry_for(const Graph& graph, const Step& step) {
  // Inserted work is labelled as in "reorder conv1".
  ProfileEntry entry{.node = step.label, .kernel = step.kernel, .op = step.label.substr(0, step.label.find(' '))};
  std::pair<bool, double> heaviest{false, -1};
  for (const NodeId id : step.nodes) {
    const Node& node = graph.nodes[id];
    entry.node += (entry.node.empty() ? "" : "+") + node.name;
    if (node.timed) entry.flops += flops_of(graph, node);
    const std::pair weight(node.op->multiplies, flops_of(graph, node));
    if (weight > heaviest) entry.op = node.op->name;
    heaviest = std::max(heaviest, weight);
  }
  return entry;
}

std::vector<ProfileEntry> with_shares(std::vector<ProfileEntry> profile) {
  double total = 0;
  for (const ProfileEntry& entry : profile) total += entry.time;
  for (ProfileEntry& entry : profile) entry.share = total > 0 ? entry.time / total : 0;
  return profile;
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
  for (size_t index = 0; index < times.size(); ++index) {
    profile.push_back(entry_for(graph, plan.steps[runnable.timed_steps()[index]]));
    profile.back().time = times[index];
  }
  return with_shares(std::move(profile));
}

std::vector<ProfileEntry> profile_of(const std::vector<NodeTime>& nodes) {
  std::vector<ProfileEntry> profile;
  profile.reserve(nodes.size());
  for (const auto& [node, op, kernel, microseconds, flops] : nodes)
    profile.push_back({.node = node, .kernel = kernel, .time = microseconds, .flops = flops, .op = op});
  return with_shares(std::move(profile));
}

std::vector<ProfileEntry> with_layers_summed(const std::vector<ProfileEntry>& profile) {
  static const RE2 layer(R"(layers\.\d+\.)");
  std::vector<ProfileEntry> sums;
  for (ProfileEntry entry : profile) {
    RE2::GlobalReplace(&entry.node, layer, "layers.*.");
    const auto alike = std::ranges::find_if(
        sums, [&](const ProfileEntry& sum) { return sum.node == entry.node && sum.kernel == entry.kernel; });
    if (alike == sums.end()) {
      sums.push_back(std::move(entry));
      continue;
    }
    alike->time += entry.time;
    alike->flops += entry.flops;
  }
  return with_shares(std::move(sums));
}

}  // namespace tbench
