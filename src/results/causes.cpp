#include "results/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "results/units.hpp"

namespace tbench {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kMostOfAKind = 3;

template <class T>
void add_if_changed(Lines& lines, std::string_view what, const std::optional<T>& before,
                    const std::optional<T>& after) {
  if (before && after && *before != *after) lines.push_back(fmt::format("{}: {} -> {}", what, *before, *after));
}

std::optional<std::string> short_hash(const std::optional<std::string>& hash) {
  constexpr size_t kLength = 12;
  if (!hash) return std::nullopt;
  return hash->substr(hash->find(':') + 1, kLength);
}

std::optional<std::string> flops_text(const Work& work) {
  return work.flops ? std::optional(scaled_text(*work.flops, "FLOP")) : std::nullopt;
}

void add_kernels(Lines& lines, const Work& before, const Work& after) {
  const std::vector<KernelChange> changes = kernel_changes(before, after);
  for (const KernelChange& change : changes | std::views::take(kMostOfAKind)) {
    std::string nodes = after.placement.size() == 1 ? "" : " of " + change.nodes.front();
    if (change.nodes.size() > 1) nodes += fmt::format(" and {} more", change.nodes.size() - 1);
    lines.push_back(fmt::format("kernel{}: {} -> {}", nodes, change.before, change.after));
  }
  if (changes.size() > kMostOfAKind) {
    lines.push_back("and " + count_text(changes.size() - kMostOfAKind, "other changed kernel"));
  }
}

std::optional<size_t> kernel_count(const Work& work, bool inserted) {
  if (work.placement.empty()) return std::nullopt;
  std::set<int64_t> groups;
  for (const Placement& placed : work.placement) {
    if (placed.inserted == inserted) groups.insert(placed.group);
  }
  return groups.size();
}

/// The nodes whose time moved the most in the direction of the whole.
void add_nodes(Lines& lines, const Work& before, const Work& after) {
  constexpr double kLeastShare = 0.05;
  if (before.profile.empty() || after.profile.empty()) return;
  struct Times {
    std::string_view node;
    double before = 0, after = 0;
  };
  std::map<std::string_view, Times> by_node;
  for (const ProfileEntry& entry : before.profile)
    by_node.try_emplace(entry.node, entry.node).first->second.before += entry.time;
  for (const ProfileEntry& entry : after.profile)
    by_node.try_emplace(entry.node, entry.node).first->second.after += entry.time;
  if (by_node.size() < 2) return;

  std::vector<Times> nodes;
  double whole = 0;
  for (const Times& times : by_node | std::views::values) {
    nodes.push_back(times);
    whole += times.after - times.before;
  }
  if (whole == 0) return;
  const auto share = [&](const Times& times) { return (times.after - times.before) / whole; };
  const auto text = [](double time) { return time > 0 ? value_text(time, "us") : "none"; };
  std::ranges::stable_sort(nodes, std::greater{}, share);
  for (const Times& times : nodes | std::views::take(kMostOfAKind)) {
    if (share(times) < kLeastShare) break;
    lines.push_back(fmt::format("node {}: {} -> {}, {} of the change", times.node, text(times.before),
                                text(times.after), percent_text(share(times), 0)));
  }
}

void add_roofline(Lines& lines, const Result& before, const Result& after) {
  constexpr double kLeastChange = 0.02;
  if (!before.roofline || !after.roofline || std::abs(*before.roofline - *after.roofline) < kLeastChange) return;
  lines.push_back(fmt::format("share of the roofline: {} -> {}", percent_text(*before.roofline, 0),
                              percent_text(*after.roofline, 0)));
}

}  // namespace

std::vector<KernelChange> kernel_changes(const Work& before, const Work& after) {
  std::map<std::string_view, std::string_view> old_kernels;
  for (const Placement& placed : before.placement) old_kernels.emplace(placed.node, placed.kernel);
  std::vector<KernelChange> changes;
  for (const Placement& placed : after.placement) {
    const auto old = old_kernels.find(placed.node);
    if (placed.inserted || old == old_kernels.end() || old->second == placed.kernel) continue;
    auto change = std::ranges::find_if(
        changes, [&](const KernelChange& each) { return each.before == old->second && each.after == placed.kernel; });
    if (change == changes.end()) change = changes.insert(change, {std::string(old->second), placed.kernel});
    change->nodes.push_back(placed.node);
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const KernelChange& change) { return change.nodes.size(); });
  return changes;
}

std::optional<std::string> how_memory_counted(const SpeedupEstimate& estimate) {
  constexpr double kLeastShift = 0.005;
  if (std::abs(estimate.memory_factor - 1) < kLeastShift) return std::nullopt;
  return fmt::format("the speed-up is corrected for memory speed: the raw times give {}, but memory was {} in this run",
                     ratio_text(estimate.speedup.ratio / estimate.memory_factor),
                     estimate.memory_factor > 1 ? "slower" : "faster");
}

std::string largest_disturbance(std::string_view run, const Disturbance& disturbance) {
  const std::pair<double, std::string_view> parts[] = {
      {disturbance.lost_cpu * disturbance.crowding, "CPU time lost to other programs"},
      {disturbance.shared_core, "another program on the same core"},
      {disturbance.unseen, "a busy machine"},
      {disturbance.clock, "a lower CPU clock"},
      {disturbance.memory * disturbance.memory_jitter, "slower memory"},
      {disturbance.shared_gpu, "another process on the GPU"}};
  const auto [factor, cause] = std::ranges::max(parts);
  return fmt::format("{} may have slowed {}, by up to {}", cause, run, percent_text(factor - 1, 0));
}

std::vector<std::string> causes_of_change(const Result& before, const Result& after) {
  Lines lines;
  add_if_changed(lines, "the work itself", flops_text(before.work), flops_text(after.work));
  add_if_changed(lines, "threads", before.work.threads, after.work.threads);
  add_if_changed(lines, "device", before.work.device_name, after.work.device_name);
  add_if_changed(lines, "the library's hash", short_hash(before.work.library_hash),
                 short_hash(after.work.library_hash));
  add_if_changed(lines, "the model's hash", short_hash(before.work.model_hash), short_hash(after.work.model_hash));
  add_kernels(lines, before.work, after.work);
  add_if_changed(lines, "kernels after fusion", kernel_count(before.work, false), kernel_count(after.work, false));
  add_if_changed(lines, "inserted steps, such as reorders", kernel_count(before.work, true),
                 kernel_count(after.work, true));
  add_nodes(lines, before.work, after.work);
  add_roofline(lines, before, after);
  return lines;
}

}  // namespace tbench
