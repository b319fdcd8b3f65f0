#pragma once

#include <catch2/catch_test_macros.hpp>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "measure/session.hpp"
#include "results/verdict.hpp"

namespace tbench::test {

using Script = std::function<double(double now)>;

inline Script always(double value) {
  return [=](double) { return value; };
}

/// `inside` from `start` to `end`, and `outside` at all other times.
inline Script between(double start, double end, double inside, double outside) {
  return [=](double now) { return now >= start && now < end ? inside : outside; };
}

/// A kernel and the machine that it runs on, in a time of their own.
struct ScriptedCase final : Runnable, Witness {
  static constexpr double kQuietRatio = 0.8;
  static constexpr double kFullClock = 3;

  Script seconds = always(100e-6);  ///< of an iteration on a quiet machine
  /// Seconds more for the iteration of this number.
  std::function<double(int64_t)> stall;
  Script contention = always(0);      ///< on the first CPU; it costs the kernel half as much as the probe
  Script own_contention = always(0);  ///< the same, from the case's own threads, so a lone thread is free of it
  Script held_back = always(0);       ///< how much slower multiply-adds run; only their own probe sees it
  Script clock = always(kFullClock);
  Script lost = always(0);  ///< the share of time without the CPU
  Script memory_pace = always(1);
  double memory_share = 0;
  double operations = 0;  ///< in an iteration
  double untimed = 0;     ///< seconds before each iteration
  size_t parts = 1;
  bool on_host = true;
  bool has_spare_cpu = false;

  double time = 0;
  int cpu = 0;
  int64_t iterations = 0;
  std::vector<int64_t> batches;
  std::vector<int64_t> repeat_starts;
  int probes = 0;
  MachineHistory history{.quiet_level = kQuietRatio};

  double run(int64_t count) override {
    batches.push_back(count);
    double stalled = 0;
    for (int64_t i = 0; stall && i < count; ++i) stalled += stall(iterations + i);
    iterations += count;
    time += untimed * count;
    return work(count + (stalled > 0 ? stalled / seconds(time) : 0));
  }
  void begin_repeat() override { repeat_starts.push_back(iterations); }
  size_t segments() const override { return parts; }
  double run_segment(size_t index) override {
    REQUIRE(index == segments_run_++ % parts);
    return work(1.0 / parts);
  }
  double flops() const override { return operations; }
  bool runs_on_host() const override { return on_host; }

  double now() override { return time; }
  Probe probe() override {
    time += 40e-6;
    // A shared core's ratio wanders.
    const double wander = ++probes % 5 * 0.02;
    return {kQuietRatio * (1 + contention_here() * (1 + wander)), clock(time)};
  }
  double probe_multiply_adds() override { return 1 + held_back(time); }
  std::vector<double> probe_alone(int count) override {
    const Script own = std::exchange(own_contention, always(0));
    std::vector<double> ratios(count);
    for (double& ratio : ratios) ratio = probe().ratio;
    own_contention = own;
    return ratios;
  }
  double lost_time() override { return std::exchange(lost_so_far_, 0); }
  std::optional<double> pass_over_memory() override {
    if (memory_share == 0) return std::nullopt;
    const double pass = seconds(0) * memory_share * memory_pace(time);
    time += pass;
    return pass;
  }
  bool move() override {
    cpu = has_spare_cpu ? 1 - cpu : 0;
    return has_spare_cpu;
  }

  Timing measure(const TimingOptions& options = {}) { return Session(*this, options, *this, history).take_repeats(); }

  Result judged(const TimingOptions& options = {}, std::string_view keys = R"({"max_error": 0.05})") {
    Timing timing = measure(options);
    Result result{.params = Params::parse(keys), .warnings = timing.warnings, .measurement = timing.measurement};
    judge(result);
    return result;
  }

 private:
  double contention_here() const { return own_contention(time) + (cpu == 0 ? contention(time) : 0); }

  double work(double count) {
    const double core = (1 - memory_share) * (1 + contention_here() / 2 + held_back(time)) * kFullClock / clock(time);
    const double running = count * seconds(time) * (core + memory_share * memory_pace(time));
    const double taken = running / (1 - lost(time));
    lost_so_far_ += taken - running;
    time += taken;
    return taken;
  }

  double lost_so_far_ = 0;
  size_t segments_run_ = 0;
};

}  // namespace tbench::test
