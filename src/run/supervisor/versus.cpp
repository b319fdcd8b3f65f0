#include "run/supervisor/versus.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "measure/schedule.hpp"
#include "results/verdict.hpp"
#include "run/process/waiting.hpp"
#include "stats/paired.hpp"

namespace tbench {
namespace {

constexpr double kRoundSeconds = 0.02;
constexpr int64_t kFewestRounds = 15;
constexpr int64_t kFewestGatedRounds = 30;
constexpr int64_t kMostPlannedRounds = 600;
/// Rounds are added, up to this many times the plan, while an interval is too wide for its `max_regression`.
constexpr int64_t kLongestExtension = 4;

/// Two processes differ even on the same work, mainly in where their pages lie, and no round reveals by how much.
constexpr double kProcessBias = 0.005;
constexpr double kMemoryBias = 0.03;  // for a kernel whose whole time follows the memory

struct Runner {
  OpenCase* open;
  std::vector<double> times;  ///< one for each round; for one image, where all variants count images

  bool is_baseline() const { return is_versus_baseline(open->result); }
};

/// A multiple of the most repeats that any variant has.
int64_t planned_rounds(std::span<OpenCase* const> variants) {
  int64_t repeats = 1;
  int64_t rounds = 1;
  for (const OpenCase* variant : variants) {
    const Schedule schedule = schedule_of(variant->result.params);
    const double timed = std::min<double>(schedule.time * schedule.repeats / kRoundSeconds, kMostPlannedRounds);
    repeats = std::max(repeats, schedule.repeats);
    // A round takes at least one iteration.
    rounds = std::max(rounds, schedule.iterations ? std::min(kFewestRounds, *schedule.iterations * schedule.repeats)
                                                  : std::max<int64_t>(kFewestRounds, std::llround(timed)));
    if (variant->result.params.has("max_regression")) rounds = std::max(rounds, kFewestGatedRounds);
  }
  return (rounds + repeats - 1) / repeats * repeats;
}

/// The variants that are still open, and their turns.
class Race {
 public:
  explicit Race(std::span<OpenCase* const> variants) : planned_(planned_rounds(variants)) {
    for (OpenCase* variant : variants) {
      runners_.push_back({variant});
      if (variant->is_open() && !variant->result.work.images) by_the_image_ = false;
    }
  }

  void run() {
    take_planned_rounds();
    const Moment start = now();
    for (int64_t plans = 1; plans < kLongestExtension; ++plans) {
      if (!wants_more((now() - start).count())) break;
      take_planned_rounds();
    }
    for (const Runner& runner : runners_) runner.open->take_timing("end_rounds");
    drop_closed();
    add_speedups();
  }

 private:
  /// In a new order each time, so that no variant always follows the same other.
  void take_planned_rounds() {
    for (int64_t round = 0; round < planned_; ++round) {
      std::ranges::shuffle(runners_, order_);
      for (Runner& runner : runners_) {
        const std::optional<Json> reply = runner.open->ask("round", {{"planned", planned_}, {"cpu", cpu_}});
        if (!reply) continue;
        const int64_t units = by_the_image_ ? *runner.open->result.work.images * runner.open->ranks() : 1;
        runner.times.push_back(reply->at("time").get<double>() / units);
        cpu_ = reply->at("cpu");
      }
      drop_closed();
    }
  }

  /// It goes by the width of the intervals alone, never by the side of the gate that they are on.
  bool wants_more(double extra_seconds) const {
    return baseline() != nullptr && std::ranges::any_of(runners_, [&](const Runner& runner) {
             const Params& params = runner.open->result.params;
             if (!params.has("max_regression") || extra_seconds >= schedule_of(params).patience) return false;
             const Speedup speedup = paired_speedup(baseline()->times, runner.times, 0);
             return speedup.high / speedup.low - 1 > params.number("max_regression");
           });
  }

  void add_speedups() {
    if (baseline() == nullptr) return;
    for (const Runner& runner : runners_) {
      const double bias = kProcessBias + kMemoryBias * std::max(memory_share(runner), memory_share(*baseline()));
      set_speedup(runner.open->result, baseline()->times, runner.times, bias);
    }
  }

  static double memory_share(const Runner& runner) {
    const std::vector<Evidence>& evidence = runner.open->result.measurement.evidence;
    return evidence.empty() ? 0 : evidence.front().memory_share;
  }

  const Runner* baseline() const {
    const auto found = std::ranges::find_if(runners_, &Runner::is_baseline);
    return found == runners_.end() ? nullptr : &*found;
  }

  void drop_closed() {
    std::erase_if(runners_, [](const Runner& runner) { return !runner.open->is_open(); });
  }

  int64_t planned_;
  bool by_the_image_ = true;
  std::vector<Runner> runners_;
  std::mt19937 order_{1};  // two runs should take the same turns
  Json cpu_;               ///< where the last turn ended
};

}  // namespace

void measure_in_turns(std::span<OpenCase* const> variants) { Race(variants).run(); }

void set_speedup(Result& result, std::span<const double> baseline_times, std::span<const double> times, double bias) {
  const bool is_baseline = is_versus_baseline(result);
  result.speedup = is_baseline ? Speedup() : paired_speedup(baseline_times, times, bias);
  if (!is_baseline && times.size() == 1)
    result.warnings.emplace_back(
        "with one turn for each variant, the speed-up's interval means nothing; raise `repeats`");
}

void drop_baseless_speedups(std::span<OpenCase* const> fit) {
  if (std::ranges::any_of(fit, is_versus_baseline, &OpenCase::result)) return;
  for (OpenCase* one : fit) one->result.speedup.reset();
}

}  // namespace tbench
