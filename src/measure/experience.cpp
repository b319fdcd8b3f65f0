#include "measure/experience.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "machine/notebook.hpp"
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

std::string experience_note(int threads, int cpu) {
  return fmt::format("witness-{}-threads-kind-{}", threads, usable_cpu(cpu).kind);
}

Experience read_experience(const std::string& note) {
  auto experience = read_note<Experience>(note);
  for (const std::optional<double>& level : {experience.quiet_level, experience.multiply_add_level}) {
    if (level && !(*level > 0)) return {};
  }
  return experience;
}

QuietLevel remembered_level(const Experience& experience) {
  return QuietLevel(experience.quiet_level, experience.multiply_add_level);
}

double patience_left_by(const Experience& experience, double asked) {
  return std::ldexp(asked, -static_cast<int>(std::clamp<int64_t>(experience.vain_waits, 1, 5) - 1));
}

std::optional<double> time_to_learn_level(const Experience& experience, double patience) {
  if (experience.quiet_level || experience.misses >= kMostMisses) return std::nullopt;
  return patience * kShareForLearning / static_cast<double>(1 + std::max<int64_t>(0, experience.misses));
}

std::optional<double> usual_clock(const Experience& experience, const std::string& case_key) {
  const auto found = std::ranges::find(experience.clocks, case_key, &Experience::Clocks::case_key);
  if (found == experience.clocks.end() || found->ghz.empty()) return std::nullopt;
  return median(found->ghz);
}

void note_level(Experience& experience, const QuietLevel& level) {
  experience.misses = level.sharp() && level.was_met() ? 0 : experience.misses + 1;
  experience.quiet_level = experience.misses < kMostMisses ? level.sharp() : std::nullopt;
  experience.multiply_add_level = experience.quiet_level ? level.multiply_adds() : std::nullopt;
}

void note_clock(Experience& experience, const std::string& case_key, double ghz) {
  std::vector<Experience::Clocks>& clocks = experience.clocks;
  const auto found = std::ranges::find(clocks, case_key, &Experience::Clocks::case_key);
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
