#include "run/git/revision_race.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "results/comparison.hpp"
#include "run/case_result.hpp"
#include "run/supervisor/command_turns.hpp"
#include "run/supervisor/group.hpp"
#include "run/supervisor/interrupts.hpp"
#include "stats/paired.hpp"

namespace tbench {
namespace {

/// One pair of processes can differ by luck, in where their pages lie.
constexpr size_t kRacesToFail = 2;
constexpr size_t kMostRaces = 10;
/// Fewer pairs of runs give no interval of any use.
constexpr int64_t kFewestRacedRepeats = 3;

Case on_side(const Relocation& relocation, const Case& one, const Checkout& checkout) {
  Case moved = relocation.in_checkout(one, checkout.root());
  moved.params = moved.params.with("max_error", nullptr);
  return moved;
}

/// Without the case's own `versus`, whose gates are about another control.
Case as_contender(Case one, const std::string& control) {
  Json keys = one.params.json();
  for (const char* key : {"versus", "max_regression", "max_deviation"}) keys.erase(key);
  keys["repeats"] = std::max(one.params.integer("repeats"), kFewestRacedRepeats);
  if (one.params.has("patience")) keys["patience"] = one.params.number("patience") / kMostRaces;
  one.params = Params(std::move(keys));
  one.versus = Versus{.control = control};
  one.figure.reset();  // the two sides share no runs
  return one;
}

void show_as(const Case& one, const Checkout& checkout, Result& result) {
  const Result blank = blank_result(one);
  result.id = blank.id;
  result.params = blank.params;
  result.env_fingerprints = blank.env_fingerprints;
  if (result.reason) result.reason = with_folder_replaced(*result.reason, checkout.root().string() + '/', "");
}

Speedup speedup_over(const std::vector<RacedPair>& races) {
  std::vector<Speedup> speedups;
  std::vector<double> before, after;
  for (const RacedPair& race : races) {
    speedups.push_back(*race.after.speedup);
    std::ranges::copy(race.before.measurement.values, std::back_inserter(before));
    std::ranges::copy(race.after.measurement.values, std::back_inserter(after));
  }
  const Result& first = races.front().after;
  return first.params.has("command") ? *command_speedup(before, after, *first.better) : pooled_speedup(speedups);
}

bool is_race_over(const Speedup& speedup, size_t races, double threshold) {
  const Verdict verdict = verdict_of_race(speedup, threshold);
  return races == kMostRaces || (verdict == Verdict::slower ? races >= kRacesToFail : verdict != Verdict::unsure);
}

}  // namespace

std::vector<Result> RevisionRacer::run(std::span<const Case* const> group, const Checkout& checkout) const {
  throw_if_interrupted();
  std::vector<Case> moved;
  std::vector<const Case*> members;
  moved.reserve(group.size());
  for (const Case* one : group) members.push_back(&moved.emplace_back(on_side(relocation, *one, checkout)));
  std::vector<Result> results = run_group(members, hosts, std::vector(group.size(), settings));
  for (size_t member = 0; member < group.size(); ++member) show_as(*group[member], checkout, results[member]);
  return results;
}

RacedPair RevisionRacer::race(const Case& one, const Checkout& before, const Checkout& after, double threshold) const {
  const std::string control_id = one.id + " before";
  Case control = as_contender(on_side(relocation, one, before), control_id);
  control.id = control_id;
  const Case rival = as_contender(on_side(relocation, one, after), control_id);

  std::vector<RacedPair> races;
  RacedPair outcome;
  while (true) {
    throw_if_interrupted();
    // Each side is the first to start, and so to get its memory, in every other race.
    const size_t place = races.size() % 2;
    const std::vector<const Case*> members{place == 0 ? &control : &rival, place == 0 ? &rival : &control};
    std::vector<Result> results = run_group(members, hosts, std::vector(2, settings));
    outcome = {std::move(results[place]), std::move(results[1 - place])};
    if (!was_measured(outcome.before) || !was_measured(outcome.after) || !outcome.after.speedup) break;
    races.push_back(outcome);
    const Speedup speedup = speedup_over(races);
    if (!is_race_over(speedup, races.size(), threshold)) continue;
    outcome = std::ranges::min(races, {}, [&](const RacedPair& race) {
      return std::abs(std::log(race.after.speedup->ratio / speedup.ratio));
    });
    outcome.after.against = RevisionRace{static_cast<int64_t>(races.size()), speedup};
    break;
  }

  for (const auto& [result, checkout] : {std::pair(&outcome.before, &before), std::pair(&outcome.after, &after)}) {
    show_as(one, *checkout, *result);
    result->versus.reset();
    result->speedup.reset();
    const auto lacked = result->status == Status::error ? relocation.lacked_by(checkout->root(), one) : std::nullopt;
    if (lacked) result->reason = fmt::format("{} has no {}", checkout->title(), lacked->string());
  }
  outcome.before.deviation.reset();
  return outcome;
}

}  // namespace tbench
