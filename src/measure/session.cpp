#include "measure/session.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "measure/noise/warnings.hpp"
#include "measure/quiet_mean.hpp"
#include "stats/disturbance.hpp"

namespace tbench {
namespace {

/// Of the time that the slices take. Under `plain` the passes only give evidence, and should seldom touch the caches.
constexpr double kQuietPassShare = 3;
constexpr double kPlainPassShare = 0.25;

/// Repeats were taken under like conditions if the witnesses explain no greater factor between them.
constexpr double kSteady = 1.05;
constexpr int kMostRetakes = 12;
/// Memory whose pace scatters by more than this within a repeat does not settle between them either.
constexpr double kRestlessMemory = 0.08;
/// A memory-bound case always scatters. It samples on only until it has taken this share of its patience in all.
constexpr double kSamplingInMemory = 0.35;
/// A kernel follows the clock in full and the memory by its slope, and scatters by about these shares beside them.
constexpr double kScatter = 0.01;
constexpr double kScatterBesideMemory = 0.015;

/// Sampling errors of one repeat. At the first, chance spreads three repeats by 5% once in a thousand. The second is
/// enough where they do agree.
constexpr double kSmallError = 0.01;
constexpr double kBearableError = 0.015;
constexpr double kAgreeingRepeats = 0.03;
/// Each step of sampling on adds this share, until the repeats are so many times their `time`.
constexpr double kGrowth = 0.5;
constexpr double kMostGrowth = 40;

/// The repeats share out the quiet slices if those come to so many for each.
constexpr size_t kFewestQuietSlices = 3;

/// A percentile in a `limit` should have this many iterations beyond it, as far as patience allows.
constexpr int64_t kSamplesInATail = 10;

constexpr double kProfileSeconds = 0.3;
constexpr double kFewestProfilePasses = 3;
constexpr double kMostProfilePasses = 200;

/// The greatest factor between two of the repeats that their memory or clocks explain, or a level that was learnt late.
double unsteadiness(std::span<const Outcome> repeats, double memory_slope) {
  double worst = 1;
  for (const Outcome& slower : repeats) {
    for (const Outcome& faster : repeats) {
      const Disturbance by = disturbance_between(slower.evidence, faster.evidence);
      const auto &control = slower.evidence.memory_control, &other = faster.evidence.memory_control;
      const double by_memory = control && other ? std::pow(*control / *other, memory_slope) : 1;
      worst = std::max({worst, by_memory * by.shared_core * by.lost_cpu + kScatterBesideMemory, by.clock + kScatter});
    }
  }
  return worst;
}

bool is_precise(double error, std::span<const Outcome> repeats, bool follows_memory) {
  if (follows_memory) return error <= kBearableError;
  const auto [least, most] = std::ranges::minmax(repeats, {}, &Outcome::value);
  return error <= (most.value <= least.value * (1 + kAgreeingRepeats) ? kBearableError : kSmallError);
}

double total_length(std::span<const Slice> slices) {
  double length = 0;
  for (const Slice& slice : slices) length += slice.length;
  return length;
}

}  // namespace

Session::Session(Runnable& runnable, TimingOptions options, Witness& witness, MachineHistory& history)
    : runnable_(runnable),
      options_(std::move(options)),
      witness_(witness),
      history_(history),
      batcher_(runnable, options_, witness) {
  if (!runnable.runs_on_host() || options_.lockstep) options_.method = Method::plain;
  const bool is_quiet = options_.method == Method::quiet;
  if (runnable.runs_on_host()) {
    watch_.emplace(witness, remembered_level(history), is_quiet ? kQuietPassShare : kPlainPassShare);
  }
  if (is_quiet) {
    quiet_.emplace(runnable, batcher_, *watch_, latencies_, patience_left_by(history, options_.patience));
    if (const auto seconds = time_to_learn_level(history, options_.patience)) quiet_->learn_level(*seconds);
  }
  batcher_.warm_up();
}

Timing Session::take_repeats() {
  Quota quota{options_.time, options_.iterations};
  if (quiet_) watch_->standard.clock = usual_clock(history_, options_.case_key);
  for (int64_t repeat = 0; repeat < options_.repeats; ++repeat) {
    runnable_.begin_repeat();
    stretches_.push_back(take(quota, options_.repeats - 1 - repeat));
    if (quiet_ && !watch_->standard.clock) watch_->standard.clock = outcomes().back().evidence.clock;
  }
  if (quiet_) {
    sample_on(quota);
    retake_while_unsteady(quota);
    sample_on(quota);  // a retake may have been the first to meet a slow call
    share_out_quiet_slices();
  }
  return conclude(outcomes());
}

/// A few slow calls make a repeat's mean a matter of chance. So the case goes on until they have been seen often
/// enough, and all that it took is divided into longer repeats.
void Session::sample_on(Quota& quota) {
  const auto repeats = static_cast<double>(options_.repeats);
  const bool follows_memory = is_memory_bound(stretches_.back().kept);
  note_alike_stalls(stretches_, *level());
  while (!quota.iterations && quota.time < kMostGrowth * options_.time &&
         !is_precise(sampling_error_of(stretches_, *level(), options_.repeats), outcomes(), follows_memory)) {
    const double left = follows_memory ? kSamplingInMemory * options_.patience - seconds_so_far() : quiet_->patience;
    const double more = std::min(kGrowth * repeats * quota.time, std::min(left, quiet_->patience) / cost_so_far());
    if (more < std::max(options_.time, batcher_.pace())) return;
    TimedStretch whole = joined(stretches_);
    append(whole, take_extra({more}));
    stretches_ = divide(whole, options_.repeats);
    note_alike_stalls(stretches_, *level());
    quota.time += more / repeats;
  }
}

/// The memory's pace and the clock have no quiet level to wait for: they wander. So repeats are added until the last
/// few, which still follow one another, met the same ones. If that never happens, the steadiest run of them counts.
void Session::retake_while_unsteady(const Quota& quota) {
  const auto repeats = static_cast<size_t>(options_.repeats);
  std::vector<Outcome> all = outcomes();
  const bool may_settle = mean_outcome(all).evidence.memory_jitter < kRestlessMemory;
  if (!may_settle && is_memory_bound(stretches_.back().kept)) return;
  const double slope = memory_response_of(stretches_, *level()).value_or(MemoryResponse()).slope;
  size_t best_start = 0;
  double best = 0;
  for (size_t start = 0; true; ++start) {
    const double factor = unsteadiness(std::span(all).last(repeats), slope);
    if (start == 0 || factor < best) std::tie(best, best_start) = std::pair(factor, start);
    const double repeat_length = cost_so_far() * total_length(stretches_.back().kept);
    if (best <= kSteady || start == kMostRetakes || quiet_->patience < repeat_length) break;
    stretches_.push_back(take_extra(quota));
    all.push_back(outcome_of(stretches_.back(), Method::quiet, level()));
  }

  std::vector<TimedStretch> steadiest;
  for (size_t i = 0; i < stretches_.size(); ++i) {
    if (i >= best_start && i < best_start + repeats) {
      steadiest.push_back(std::move(stretches_[i]));
    } else {
      spare_.insert(spare_.end(), stretches_[i].timed.begin(), stretches_[i].timed.end());
    }
  }
  stretches_ = std::move(steadiest);
}

/// Several threads are seldom quiet together, and patience may run out with one repeat rich and another empty-handed.
void Session::share_out_quiet_slices() {
  if (options_.iterations || std::ranges::none_of(outcomes(), is_disturbed, &Outcome::evidence)) return;
  TimedStretch whole = joined(stretches_);
  const double least = least_share_counted(whole.kept) * options_.time * static_cast<double>(options_.repeats);
  std::erase_if(whole.kept, [&](const Slice& slice) { return disturbance_of(slice, *level()) > 0; });
  if (whole.kept.size() < kFewestQuietSlices * options_.repeats || total_length(whole.kept) < least) return;
  stretches_ = divide(whole, options_.repeats);
}

Round Session::take_round(int64_t planned) {
  const auto round = static_cast<int64_t>(stretches_.size());
  const int64_t repeats = options_.repeats;
  // The other variants have had the caches since the last round.
  if (batcher_.pace() < kLongestWatched && !options_.cold && options_.warmup != 0) batcher_.run();
  if (round < planned && round * repeats % planned < repeats) runnable_.begin_repeat();

  Quota quota{options_.time * static_cast<double>(repeats) / static_cast<double>(planned)};
  if (options_.iterations) {
    const auto done_before = [&](int64_t index) { return *options_.iterations * repeats * index / planned; };
    quota.iterations = std::max<int64_t>(1, done_before(round + 1) - done_before(round));
  }
  stretches_.push_back(take(quota, std::max<int64_t>(0, planned - 1 - round)));
  const Outcome outcome = outcome_of(stretches_.back(), options_.method, level());
  const bool may_go_on =
      quiet_ && !options_.iterations && (round + 1) % planned == 0 && round + 1 < kMostGrowth * planned;
  return {.value = outcome.value,
          .iterations = outcome.iterations,
          .disturbed = quiet_ && is_disturbed(outcome.evidence),
          .wants_more = may_go_on && sampling_error_of(stretches_, *level(), repeats) > kBearableError};
}

Timing Session::end_rounds(std::span<const size_t> counted) {
  const std::vector<Outcome> rounds = outcomes();
  std::vector<TimedStretch> repeats(options_.repeats);
  std::vector<std::vector<Outcome>> parts(repeats.size());
  for (size_t i = 0; i < counted.size(); ++i) {
    const size_t repeat = i * repeats.size() / counted.size();
    append(repeats[repeat], std::exchange(stretches_.at(counted[i]), {}));
    parts[repeat].push_back(rounds[counted[i]]);
  }
  spare_ = joined(stretches_).timed;
  stretches_ = std::move(repeats);
  // From the rounds' own values, so that a race's averages are made of what its speed-up is.
  std::vector<Outcome> means(parts.size());
  std::ranges::transform(parts, means.begin(), mean_outcome);
  return conclude(means);
}

std::vector<double> Session::take_profile() {
  const double passes = std::clamp(kProfileSeconds / batcher_.pace(), kFewestProfilePasses, kMostProfilePasses);
  std::vector<double> times;
  for (const TimedStretch& segment : quiet_->take_segments(std::llround(passes))) {
    times.push_back(outcome_of(segment, Method::quiet, level()).value);
  }
  return times;
}

TimedStretch Session::take(const Quota& quota, int64_t to_follow) {
  return quiet_ ? quiet_->take(quota, to_follow) : take_plain(quota);
}

/// Every batch counts, whatever the witnesses see.
TimedStretch Session::take_plain(const Quota& quota) {
  std::vector<Slice> slices;
  if (watch_) watch_->probe();
  int64_t iterations = 0;
  for (double filled = 0; !Quota::is_full(filled);) {
    if (watch_) watch_->begin();
    Slice& slice = slices.emplace_back(batcher_.run(quota, iterations));
    if (watch_) watch_->end({&slice, 1}, true);
    latencies_.add(slice, batcher_.singles(), level());
    iterations += slice.iterations;
    filled += quota.share(slice);
  }
  return {slices, slices};
}

TimedStretch Session::take_extra(const Quota& quota) {
  const double deadline = witness_.now() + quiet_->patience;
  quiet_->patience -= quota.iterations ? static_cast<double>(*quota.iterations) * batcher_.pace() : quota.time;
  TimedStretch stretch = take(quota, 0);
  quiet_->patience = deadline - witness_.now();
  return stretch;
}

double Session::seconds_so_far() const { return witness_.now() - stretches_.front().timed.front().at; }

double Session::cost_so_far() const {
  double counted = 0;
  for (const TimedStretch& stretch : stretches_) counted += total_length(stretch.kept);
  return seconds_so_far() / counted;
}

/// These go into no value. How many there are depends on the returned times alone, as ranks in lockstep need.
void Session::take_latency_samples() {
  if (!latencies_.is_whole() || !batcher_.can_time_singly()) latencies_ = {};
  const int64_t needed = batcher_.can_time_singly() ? options_.latency_samples : 0;
  for (double spent = 0;
       latencies_.count() < needed || (latencies_.count() < kSamplesInATail * needed && spent < options_.patience);) {
    if (watch_) watch_->begin();
    Slice slice = batcher_.run(1);
    if (watch_) watch_->end({&slice, 1}, false);
    latencies_.add(slice, batcher_.singles(), level());
    spent += slice.length;
  }
}

std::vector<Outcome> Session::outcomes() const {
  std::vector<Outcome> all;
  all.reserve(stretches_.size());
  for (const TimedStretch& stretch : stretches_) all.push_back(outcome_of(stretch, options_.method, level()));
  return all;
}

Timing Session::conclude(std::span<const Outcome> outcomes) {
  Timing timing{measurement_of(stretches_, outcomes, spare_, options_.method, level())};
  runnable_.end_repeats();
  take_latency_samples();
  latencies_.describe(timing.measurement);
  TimedStretch all = joined(stretches_);
  append(all, {.timed = spare_});
  warn_of_shared_cpu(timing, share_lost(all.timed));
  if (!quiet_) return timing;

  const std::vector<Evidence>& evidence = timing.measurement.evidence;
  const std::optional<double> usual = usual_clock(history_, options_.case_key);
  warn_of_disturbed_values(timing, patience_left_by(history_, options_.patience));
  warn_of_low_clock(timing, usual ? usual : watch_->standard.clock);
  const bool in_vain = std::ranges::any_of(evidence, is_disturbed);
  if (options_.patience > 0) history_.vain_waits = in_vain ? history_.vain_waits + 1 : 0;
  remember_level(history_, *level());
  if (const auto clock = evidence.back().clock) remember_clock(history_, options_.case_key, *clock);
  return timing;
}

}  // namespace tbench
