#include "measure/noise/machine_history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "machine/machine_cache.hpp"
#include "machine/topology.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// A level that no case meets for this long is wrong for this machine, and is learnt anew.
constexpr int64_t kMostMisses = 30;
/// Of the patience. On a host whose cores were shared four fifths of the time, half a second mostly found a quiet one.
constexpr double kShareForLearning = 0.05;
constexpr size_t kClocksForACase = 5;
constexpr size_t kCasesWithClocks = 100;

}  // namespace

std::string history_name(int threads, int cpu) {
  return fmt::format("witness-{}-threads-kind-{}", threads, usable_cpu(cpu).kind);
}

MachineHistory read_history(const std::string& name) {
  auto history = read_cached<MachineHistory>(name);
  for (const std::optional<double>& level : {history.quiet_level, history.multiply_add_level}) {
    if (level && !(*level > 0)) return {};
  }
  return history;
}

QuietLevel remembered_level(const MachineHistory& history) {
  return QuietLevel(history.quiet_level, history.multiply_add_level);
}

double patience_left_by(const MachineHistory& history, double asked) {
  return std::ldexp(asked, -static_cast<int>(std::clamp<int64_t>(history.vain_waits, 1, 5) - 1));
}

std::optional<double> time_to_learn_level(const MachineHistory& history, double patience) {
  if (history.quiet_level || history.misses >= kMostMisses) return std::nullopt;
  return patience * kShareForLearning / static_cast<double>(1 + std::max<int64_t>(0, history.misses));
}

std::optional<double> usual_clock(const MachineHistory& history, const std::string& case_key) {
  const auto found = std::ranges::find(history.clocks, case_key, &MachineHistory::Clocks::case_key);
  if (found == history.clocks.end() || found->ghz.empty()) return std::nullopt;
  return median(found->ghz);
}

void remember_level(MachineHistory& history, const QuietLevel& level) {
  history.misses = level.sharp() && level.was_met() ? 0 : history.misses + 1;
  history.quiet_level = history.misses < kMostMisses ? level.sharp() : std::nullopt;
  history.multiply_add_level = history.quiet_level ? level.multiply_adds() : std::nullopt;
}

void remember_clock(MachineHistory& history, const std::string& case_key, double ghz) {
  std::vector<MachineHistory::Clocks>& clocks = history.clocks;
  const auto found = std::ranges::find(clocks, case_key, &MachineHistory::Clocks::case_key);
  if (found == clocks.end()) {
    clocks.push_back({case_key});
  } else {
    std::rotate(found, found + 1, clocks.end());
  }
  std::vector<double>& latest = clocks.back().ghz;
  latest.push_back(std::round(ghz * 1e3) / 1e3);
  if (latest.size() > kClocksForACase) latest.erase(latest.begin());
  if (clocks.size() > kCasesWithClocks) clocks.erase(clocks.begin());
}

}  // namespace tbench
