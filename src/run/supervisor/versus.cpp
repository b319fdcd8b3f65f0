#include "run/supervisor/versus.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "base/json.hpp"
#include "measure/session.hpp"
#include "results/result_json.hpp"
#include "results/verdict.hpp"
#include "run/case_result.hpp"
#include "run/process/waiting.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr double kRoundSeconds = 0.02;
constexpr int64_t kFewestRounds = 15;
constexpr int64_t kFewestGatedRounds = 30;
constexpr int64_t kMostPlannedRounds = 600;
/// Rounds are added, up to this many times the plan, while an interval is too wide for its `max_regression`.
constexpr int64_t kLongestExtension = 4;
/// Rounds in which a variant found no quiet are left out for all, if at least this many remain, and one for each
/// repeat.
constexpr size_t kFewestQuietRounds = 8;

/// Two processes differ even on the same work, mainly in where their pages lie, and no round reveals by how much.
constexpr double kProcessBias = 0.005;
constexpr double kMemoryBias = 0.03;  // for a kernel whose whole time follows the memory
/// What a GPU's clock may drift by as it warms, between runs that follow one another.
constexpr double kDriftBias = 0.02;

struct Runner {
  OpenCase* open;
  std::vector<Round> rounds;

  std::vector<Turn> turns(std::span<const size_t> counted) const {
    std::vector<Turn> turns;
    for (const size_t round : counted) turns.push_back({rounds[round].value, rounds[round].iterations});
    return turns;
  }

  bool is_control() const { return is_versus_control(open->result); }
};

/// A multiple of the most repeats that any variant has.
int64_t planned_rounds(std::span<OpenCase* const> variants) {
  int64_t repeats = 1;
  int64_t rounds = 1;
  for (const OpenCase* variant : variants) {
    const TimingOptions timing_options = timing_options_of(variant->result.params);
    const double timed =
        std::min<double>(timing_options.time * timing_options.repeats / kRoundSeconds, kMostPlannedRounds);
    repeats = std::max(repeats, timing_options.repeats);
    // A round takes at least one iteration.
    rounds = std::max(rounds, timing_options.iterations
                                  ? std::min(kFewestRounds, *timing_options.iterations * timing_options.repeats)
                                  : std::max<int64_t>(kFewestRounds, std::llround(timed)));
    if (variant->result.params.has("max_regression")) rounds = std::max(rounds, kFewestGatedRounds);
  }
  return (rounds + repeats - 1) / repeats * repeats;
}

/// For one item, if `by_the_item`.
double average_time(const OpenCase& variant, bool by_the_item) {
  const Result& result = variant.result;
  if (!by_the_item) return mean(result.measurement.values);
  // Their average is that of their rates.
  std::vector<double> rates = result.measurement.values;
  for (double& value : rates) value = static_cast<double>(*result.work.items * variant.ranks()) / value;
  return 1 / mean(rates);
}

/// The variants that are still open, and their turns.
class Race {
 public:
  explicit Race(std::span<OpenCase* const> variants) : planned_(planned_rounds(variants)) {
    for (OpenCase* variant : variants) {
      runners_.push_back({variant});
      if (variant->is_open() && !variant->result.work.items) by_the_item_ = false;
    }
  }

  void run() {
    take_planned_rounds();
    const Moment start = now();
    for (int64_t plans = 1; wants_more(plans, (now() - start).count()); ++plans) take_planned_rounds();
    const std::vector<size_t> counted = rounds_that_count();
    for (const Runner& runner : runners_) runner.open->take_timing("end_rounds", {{"counted", counted}});
    drop_closed();
    add_speedups(counted);
  }

 private:
  /// In a new order each time, so that no variant always follows the same other.
  void take_planned_rounds() {
    for (int64_t round = 0; round < planned_; ++round) {
      std::ranges::shuffle(runners_, order_);
      for (Runner& runner : runners_) {
        const std::optional<Json> reply = runner.open->ask("round", {{"planned", planned_}, {"cpu", cpu_}});
        if (!reply) continue;
        runner.rounds.push_back(json_as<Round>(reply->at("round")));
        cpu_ = reply->at("cpu");
        runner.open->rest();
      }
      drop_closed();
    }
  }

  std::vector<size_t> rounds_that_count() const {
    std::vector<size_t> all, quiet;
    size_t fewest = kFewestQuietRounds;
    for (const Runner& runner : runners_)
      fewest = std::max<size_t>(fewest, runner.open->result.params.integer("repeats"));
    for (size_t round = 0; !runners_.empty() && round < runners_.front().rounds.size(); ++round) {
      all.push_back(round);
      if (std::ranges::none_of(runners_, [&](const Runner& one) { return one.rounds[round].disturbed; }))
        quiet.push_back(round);
    }
    // A fixed count of iterations is to be counted whole.
    const bool is_fixed =
        std::ranges::any_of(runners_, [](const Runner& one) { return one.open->result.params.has("iterations"); });
    return quiet.size() >= fewest && !is_fixed ? quiet : all;
  }

  /// It goes by the width of the intervals alone, never by the side of the gate that they are on.
  bool wants_more(int64_t plans, double extra_seconds) const {
    const std::vector<size_t> counted = rounds_that_count();
    return control() != nullptr && std::ranges::any_of(runners_, [&](const Runner& runner) {
             const Params& params = runner.open->result.params;
             if (extra_seconds >= timing_options_of(params).patience) return false;
             if (runner.rounds.back().wants_more) return true;
             if (!params.has("max_regression") || plans >= kLongestExtension) return false;
             const Speedup width = paired_speedup(1, control()->turns(counted), runner.turns(counted), 0);
             return width.high / width.low - 1 > params.number("max_regression");
           });
  }

  void add_speedups(std::span<const size_t> counted) {
    if (control() == nullptr) return;
    for (const Runner& runner : runners_) {
      const double bias = kProcessBias + kMemoryBias * std::max(memory_share(runner), memory_share(*control()));
      const double ratio = average_time(*control()->open, by_the_item_) / average_time(*runner.open, by_the_item_);
      set_speedup(runner.open->result, paired_speedup(ratio, control()->turns(counted), runner.turns(counted), bias),
                  counted.size());
    }
  }

  static double memory_share(const Runner& runner) {
    const std::vector<Evidence>& evidence = runner.open->result.measurement.evidence;
    return evidence.empty() ? 0 : evidence.front().memory_share;
  }

  const Runner* control() const {
    const auto found = std::ranges::find_if(runners_, &Runner::is_control);
    return found == runners_.end() ? nullptr : &*found;
  }

  void drop_closed() {
    std::erase_if(runners_, [](const Runner& runner) { return !runner.open->is_open(); });
  }

  int64_t planned_;
  bool by_the_item_ = true;
  std::vector<Runner> runners_;
  std::mt19937 order_{1};  // two runs should take the same turns
  Json cpu_;               ///< where the last turn ended
};

}  // namespace

void measure_deviations(std::span<OpenCase* const> variants) {
  const auto control = std::ranges::find_if(variants, is_versus_control, &OpenCase::result);
  if (control == variants.end()) return;
  const std::optional<Json> address = (*control)->ask("share_outputs", {{"share", true}});
  if (!address) return;
  (*control)->result.deviation = 0;
  for (OpenCase* variant : variants) {
    const std::optional<Json> reply = variant == *control ? std::nullopt : variant->ask("deviation", *address);
    if (!reply) continue;
    const Result measured = result_from_json(*reply);
    variant->result.deviation = measured.deviation;
    add_warnings(variant->result, measured.warnings);
  }
  (*control)->ask("share_outputs", {{"share", false}});
}

void measure_in_turns(std::span<OpenCase* const> variants) { Race(variants).run(); }

void add_speedups_without_turns(std::span<OpenCase* const> fit) {
  const auto control = std::ranges::find_if(fit, is_versus_control, &OpenCase::result);
  if (control == fit.end()) return;
  const bool by_the_item =
      std::ranges::all_of(fit, [](const OpenCase* one) { return one->result.work.items.has_value(); });
  for (OpenCase* one : fit) {
    const std::vector<double>& before = (*control)->result.measurement.values;
    const std::vector<double>& after = one->result.measurement.values;
    std::vector<Turn> of_control, own;
    for (size_t repeat = 0; repeat < std::min(before.size(), after.size()); ++repeat) {
      of_control.push_back({before[repeat]});
      own.push_back({after[repeat]});
    }
    const double ratio = average_time(**control, by_the_item) / average_time(*one, by_the_item);
    set_speedup(one->result, paired_speedup(ratio, of_control, own, kDriftBias), own.size());
    one->result.warnings.emplace_back(
        "a GPU is in exclusive-process mode, so the variants ran one after the other, and the speed-up is less sure");
  }
}

void set_speedup(Result& result, const Speedup& speedup, size_t pairs) {
  const bool is_control = is_versus_control(result);
  result.speedup = is_control ? Speedup() : speedup;
  if (!is_control && pairs == 1)
    result.warnings.emplace_back(
        "with one run of each variant, the speed-up's interval means nothing; raise `repeats`");
}

void drop_baseless_speedups(std::span<OpenCase* const> fit) {
  if (std::ranges::any_of(fit, is_versus_control, &OpenCase::result)) return;
  for (OpenCase* one : fit) {
    one->result.speedup.reset();
    one->result.deviation.reset();
  }
}

void pass_decided_race(std::span<OpenCase* const> fit) {
  const auto is_decided = [](const OpenCase* rival) { return is_race_decided(rival->result); };
  std::vector<OpenCase*> rivals;
  std::ranges::remove_copy_if(fit, std::back_inserter(rivals), is_versus_control, &OpenCase::result);
  for (OpenCase* one : fit) {
    if (is_versus_control(one->result) ? !rivals.empty() && std::ranges::all_of(rivals, is_decided) : is_decided(one))
      waive_noisy_spread(one->result, "the race is decided");
  }
}

}  // namespace tbench
