#include "measure/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "measure/outcome.hpp"
#include "stats/disturbance.hpp"

namespace tbench {
namespace {

/// Repeats were taken under like conditions if the witnesses can explain no greater factor between them.
constexpr double kSteady = 1.05;
constexpr int kMostRetakes = 12;
/// A kernel follows the clock in full, and scatters by about this share beside it.
constexpr double kScatter = 0.01;

/// Below these a warning would only be in the way.
constexpr double kNotableLoss = 0.1;
constexpr double kNotableDisturbance = 1.05;
constexpr double kNotableLag = 0.03;

/// The greatest factor between two of the repeats that their memory passes or clocks explain, or a level that was
/// learnt late.
double unsteadiness(std::span<const Evidence> repeats) {
  const auto pass = [](const Evidence& repeat) { return repeat.memory_pass.value_or(1e300); };
  const Evidence& best = *std::ranges::min_element(repeats, {}, pass);
  const Evidence& highest_clock = *std::ranges::max_element(repeats, {}, &Evidence::clock);
  double worst = 1;
  for (const Evidence& repeat : repeats) {
    const Disturbance by = disturbance_between(repeat, best);
    const double by_clock = disturbance_between(repeat, highest_clock).clock + kScatter;
    worst = std::max({worst, by.memory * by.shared_core * by.lost_cpu, by_clock});
  }
  return worst;
}

bool is_disturbed(const Evidence& repeat) {
  const Disturbance by = disturbance_between(repeat, repeat);
  return by.shared_core * by.lost_cpu > kNotableDisturbance;
}

/// The share by which even the repeat with the highest clock stayed below `usual`.
double lag_throughout(std::span<const Evidence> repeats, std::optional<double> usual) {
  const std::optional<double> highest = std::ranges::max(repeats, {}, &Evidence::clock).clock;
  return usual && highest ? 1 - *highest / *usual : 0;
}

void append(std::vector<Slice>& slices, const std::vector<Slice>& more) {
  slices.insert(slices.end(), more.begin(), more.end());
}

}  // namespace

Session::Session(Runnable& runnable, Schedule schedule, Witness& witness, Experience& experience)
    : runnable_(runnable),
      schedule_(std::move(schedule)),
      witness_(witness),
      experience_(experience),
      witnessed_(runnable.runs_on_host() && !schedule_.lockstep),
      batcher_(runnable, schedule_, witness) {
  if (!witnessed_) schedule_.method = Method::plain;
  if (schedule_.method == Method::quiet) {
    quiet_.emplace(runnable, batcher_, witness, Standard{QuietLevel(experience.quiet_level)},
                   patience_left_by(experience, schedule_.patience));
    if (const auto seconds = time_to_learn_level(experience, schedule_.patience)) quiet_->learn_level(*seconds);
  }
  batcher_.warm_up();
}

Timing Session::take_repeats() {
  const Quota quota{schedule_.time, schedule_.iterations};
  if (quiet_) quiet_->standard.clock = usual_clock(experience_, schedule_.case_key);
  for (int64_t repeat = 0; repeat < schedule_.repeats; ++repeat) {
    runnable_.begin_repeat();
    stretches_.push_back(take(quota, schedule_.repeats - 1 - repeat));
    if (!quiet_ || quiet_->standard.clock) continue;
    quiet_->standard.clock = evidence_of(stretches_.back().kept, quiet_->standard.level).clock;
  }
  if (quiet_) retake_while_unsteady(quota);
  return conclude();
}

/// The memory's pace and the clock have no quiet level to wait for: they wander. So repeats are added until the last
/// few, which still follow one another, met the same ones. If that never happens, the steadiest run of them counts.
void Session::retake_while_unsteady(const Quota& quota) {
  const auto repeats = static_cast<size_t>(schedule_.repeats);
  std::vector<Evidence> evidence;
  size_t best_start = 0;
  double best = 0;
  for (size_t start = 0; true; ++start) {
    while (evidence.size() < stretches_.size()) {
      evidence.push_back(evidence_of(stretches_[evidence.size()].kept, quiet_->standard.level));
    }
    const double factor = unsteadiness(std::span(evidence).last(repeats));
    if (start == 0 || factor < best) std::tie(best, best_start) = std::pair(factor, start);

    const double now = witness_.now();
    const double patience = quiet_->patience;
    const double repeat_length = (now - stretches_.front().timed.front().at) / static_cast<double>(stretches_.size());
    if (best <= kSteady || start == kMostRetakes || patience < repeat_length) break;
    quiet_->patience -= repeat_length;
    stretches_.push_back(take(quota, 0));
    quiet_->patience = patience - (witness_.now() - now);
  }

  for (size_t i = 0; i < stretches_.size(); ++i) {
    if (i >= best_start && i < best_start + repeats) continue;
    stretches_[i].kept.clear();
    for (Slice& slice : stretches_[i].timed) slice.kept = false;
  }
}

double Session::take_round(int64_t planned) {
  const auto round = static_cast<int64_t>(stretches_.size());
  const int64_t repeats = schedule_.repeats;
  // The other variants have had the caches since the last round.
  if (batcher_.pace() < kLongestWatched && !schedule_.cold && schedule_.warmup != 0) batcher_.run();
  if (round < planned && round * repeats % planned < repeats) runnable_.begin_repeat();

  Quota quota{schedule_.time * static_cast<double>(repeats) / static_cast<double>(planned)};
  if (schedule_.iterations) {
    const auto done_before = [&](int64_t index) { return *schedule_.iterations * repeats * index / planned; };
    quota.iterations = std::max<int64_t>(1, done_before(round + 1) - done_before(round));
  }
  stretches_.push_back(take(quota, std::max<int64_t>(0, planned - 1 - round)));
  return value_of(stretches_.back().kept, schedule_.method);
}

Timing Session::end_rounds() {
  std::vector<Stretch> repeats(schedule_.repeats);
  for (size_t round = 0; round < stretches_.size(); ++round) {
    Stretch& repeat = repeats[round * repeats.size() / stretches_.size()];
    append(repeat.timed, stretches_[round].timed);
    append(repeat.kept, stretches_[round].kept);
  }
  stretches_ = std::move(repeats);
  return conclude();
}

Stretch Session::take(const Quota& quota, int64_t to_follow) {
  return quiet_ ? quiet_->take(quota, to_follow) : take_plain(quota);
}

/// Nothing runs between the batches, and all of them count.
Stretch Session::take_plain(const Quota& quota) {
  std::vector<Slice> slices;
  if (witnessed_) witness_.lost_time();
  const double start = witness_.now();
  int64_t iterations = 0;
  for (double filled = 0; !Quota::is_full(filled);) {
    slices.push_back(batcher_.run(quota, iterations));
    iterations += slices.back().iterations;
    filled += quota.share(slices.back());
  }
  const double lost = witnessed_ ? witness_.lost_time() : 0;
  const double lost_share = lost > 0 ? std::min(1.0, lost / (witness_.now() - start)) : 0;
  for (Slice& slice : slices) {
    slice.kept = true;
    slice.lost = lost_share;
  }
  return {slices, slices};
}

Timing Session::conclude() {
  const QuietLevel level = quiet_ ? quiet_->standard.level : QuietLevel(std::nullopt);
  Timing timing{measurement_of(stretches_, schedule_.method, witnessed_ ? &level : nullptr)};
  if (const double lost = share_lost(stretches_); lost > kNotableLoss) {
    // In round words, so that a report can say it once for all cases.
    timing.warnings.push_back(
        fmt::format("the CPU was shared for over {} of the time; stop the other work, or pick idle `cpus`",
                    lost > 1.0 / 3 ? "a third" : "a tenth"));
  }
  if (!quiet_) return timing;

  const std::vector<Evidence>& evidence = timing.measurement.evidence;
  const auto disturbed = std::ranges::count_if(evidence, is_disturbed);
  if (disturbed > 0) {
    timing.warnings.push_back(fmt::format(
        "the machine did not get quiet in {:g} s, so {} of {} values come from disturbed slices and may be too slow; "
        "run it again, or raise `patience`",
        patience_left_by(experience_, schedule_.patience), disturbed, evidence.size()));
  }
  // Such repeats agree with one another, so no gate on their spread would tell.
  const std::optional<double> usual = usual_clock(experience_, schedule_.case_key);
  if (const double lag = lag_throughout(evidence, usual ? usual : quiet_->standard.clock); lag > kNotableLag) {
    timing.warnings.push_back(fmt::format(
        "the CPU's clock was {:.0f}% lower than it had been for this case; run it again, or fix the frequency",
        lag * 100));
  }
  if (schedule_.patience > 0) experience_.vain_waits = disturbed > 0 ? experience_.vain_waits + 1 : 0;
  note_level(experience_, level);
  if (const auto clock = evidence.back().clock) note_clock(experience_, schedule_.case_key, *clock);
  return timing;
}

}  // namespace tbench
