#include <fmt/ranges.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>

#include "base/error.hpp"
#include "results/differences.hpp"
#include "stats/between_runs.hpp"

#include "made_results.hpp"

namespace tbench::test {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

/// What is left of a comparison of two single cases when their runs are gone.
struct Outcome {
  Verdict verdict;
  std::optional<Speedup> speedup;
  std::string causes;
  int code;
};

Outcome outcome_of(const Result& before, const Result& after, const std::string& other_cpu = "Some CPU") {
  const Results base = made_run({before});
  Results other = made_run({after});
  other.machine = other.machine.with("cpu", other_cpu);
  const Comparison comparison = made_comparison(base, other);
  const CaseComparison& only = comparison.runs[0].cases.at(0);
  return {only.verdict, only.speedup, fmt::format("{}", fmt::join(only.causes, "\n")), exit_code(comparison, false)};
}

Result witnessed(Result result, const Evidence& evidence) {
  result.measurement.evidence.assign(result.measurement.values.size(), evidence);
  return result;
}

std::vector<std::string> verdicts_of(const RunComparison& run) {
  std::vector<std::string> verdicts;
  verdicts.reserve(run.cases.size());
  for (const CaseComparison& compared : run.cases) {
    verdicts.push_back(fmt::format("{} {}", compared.either().name, name_of(compared.verdict)));
  }
  return verdicts;
}

TEST_CASE("slower needs the whole interval past the threshold") {
  const auto [average, verdict, code] = GENERATE(table<double, Verdict, int>({{80, Verdict::faster, 0},
                                                                              {96, Verdict::same, 0},
                                                                              {100, Verdict::same, 0},
                                                                              {103, Verdict::same, 0},
                                                                              {104.5, Verdict::unsure, 4},
                                                                              {105.5, Verdict::unsure, 4},
                                                                              {108, Verdict::slower, 1}}));
  CAPTURE(average);
  const Outcome outcome = outcome_of(made_case("a", 100), made_case("a", average));
  CHECK(outcome.verdict == verdict);
  CHECK(outcome.code == code);
  CHECK(outcome.speedup->ratio == Approx(100 / average));
}

TEST_CASE("an interval has a floor, and grows with the repeats' spread by Student's t") {
  const Speedup identical = *outcome_of(made_case("a", {100, 100, 100}), made_case("a", {100, 100, 100})).speedup;
  CHECK(std::log(identical.high) == Approx(1.984 * 0.005 * std::sqrt(2)).epsilon(1e-3));
  // One side has a standard error of 10% / sqrt(3), which leaves 2 degrees of freedom.
  const Speedup spread = *outcome_of(made_case("a", {100, 100, 100}), made_case("a", {90, 100, 110})).speedup;
  CHECK(std::log(spread.high) == Approx(4.303 * std::sqrt(0.01 / 3 + 2 * 0.005 * 0.005)).epsilon(1e-3));
  // Both sides, with 6 values: a standard error of 10.95% / sqrt(6) each, and 10 degrees.
  const Result wide = made_case("a", {90, 90, 90, 110, 110, 110});
  CHECK(std::log(outcome_of(wide, wide).speedup->high) ==
        Approx(2.228 * std::sqrt(2 * (0.002 + 0.005 * 0.005))).epsilon(1e-3));
  CHECK(outcome_of(made_case("a", std::vector{100.0}), made_case("a", std::vector{108.0})).verdict == Verdict::unsure);
}

TEST_CASE("above 1 is faster where higher is better too") {
  Result before = made_case("a", 1000);
  Result after = made_case("a", 800);
  before.better = after.better = Better::higher;
  CHECK(outcome_of(before, after).speedup->ratio == Approx(0.8));
  CHECK(outcome_of(before, after).verdict == Verdict::slower);
  after.unit = "images/sec";
  CHECK_THAT(outcome_of(before, after).causes, ContainsSubstring("do not compare"));
  CHECK(outcome_of(before, after).code == 4);
}

TEST_CASE("a disturbance excuses only as much as it can explain") {
  const Evidence calm{.clock = 3, .memory_pass = 50, .memory_share = 1};
  const auto verdict = [&](const Evidence& evidence, double average, const std::string& cpu = "Some CPU") {
    Evidence before = calm;
    before.memory_share = evidence.memory_share;
    return outcome_of(witnessed(made_case("a", 100), before), witnessed(made_case("a", average), evidence), cpu)
        .verdict;
  };
  CHECK(verdict(calm, 115) == Verdict::slower);
  CHECK(verdict({.contention = 0.2, .clock = 3}, 115) == Verdict::unsure);
  CHECK(verdict({.contention = 0.05, .clock = 3}, 140) == Verdict::slower);
  CHECK(verdict({.lost = 0.2, .clock = 3}, 115) == Verdict::unsure);
  CHECK(verdict({.clock = 2.6}, 115) == Verdict::unsure);
  CHECK(verdict({.clock = 3, .memory_pass = 58, .memory_share = 1}, 115) == Verdict::unsure);
  CHECK(verdict({.clock = 3, .memory_pass = 58, .memory_share = 0.01}, 115) == Verdict::slower);
  // Another machine is not disturbed, but slower.
  CHECK(verdict({.clock = 2.6, .memory_pass = 58, .memory_share = 1}, 115, "Old CPU") == Verdict::slower);
}

TEST_CASE("a memory-bound case is held against its control") {
  const auto made = [](double average, double control, double eviction = 0) {
    Result result =
        witnessed(made_case("a", average),
                  {.memory_pass = control, .memory_share = 1, .memory_control = control, .memory_eviction = eviction});
    result.measurement.memory_response = {.slope = 1, .error = 0.05};
    return result;
  };
  const Result before = made(100, 50);
  const Outcome slower_memory = outcome_of(before, made(115, 57.5));
  CHECK(slower_memory.verdict == Verdict::same);
  CHECK(slower_memory.speedup->ratio == Approx(1));
  CHECK_THAT(slower_memory.causes, ContainsSubstring("the raw times give 0.87x"));
  CHECK(outcome_of(before, made(120, 50)).verdict == Verdict::slower);
  // More work is not hidden by faster memory, nor excused by a control that the kernel itself slowed.
  CHECK(outcome_of(before, made(110, 45)).verdict == Verdict::slower);
  CHECK(outcome_of(before, made(130, 65, 0.4)).verdict == Verdict::slower);
}

TEST_CASE("results of version 1 are compared by tenth percentiles, which their averages are") {
  const auto with_means = [](double average, double tenth_percentile) {
    Result result = made_case("a", average);
    result.measurement.tenth_percentile = tenth_percentile;
    return result;
  };
  const Result old = made_case("a", 100), stalling = with_means(150, 100);
  CHECK(outcome_of(old, stalling).verdict == Verdict::same);
  CHECK(outcome_of(stalling, old).verdict == Verdict::same);
  CHECK(outcome_of(old, with_means(160, 110)).verdict == Verdict::slower);
  CHECK(outcome_of(with_means(100, 100), stalling).verdict == Verdict::slower);
  CHECK_THAT(compare_runs(made_run({old}), made_run({stalling}), {}).warnings.at(0),
             ContainsSubstring("tenth percentiles"));

  // Their pass over memory was another, so a like reading does not rule slower memory out.
  const Result in_memory = witnessed(old, {.memory_pass = 90, .memory_share = 0.9});
  const Evidence controlled{.memory_pass = 70, .memory_share = 0.9, .memory_control = 70};
  CHECK(outcome_of(in_memory, witnessed(with_means(110, 100), controlled)).verdict == Verdict::same);
  CHECK(outcome_of(in_memory, witnessed(with_means(160, 150), controlled)).verdict == Verdict::unsure);
}

TEST_CASE("a disturbed baseline cannot hide a regression") {
  const Outcome outcome =
      outcome_of(witnessed(made_case("a", 120), {.contention = 0.04}), witnessed(made_case("a", 120), {}));
  CHECK(outcome.verdict == Verdict::unsure);
  CHECK_THAT(outcome.causes,
             ContainsSubstring("another program on the same core may have slowed the baseline, by up to 20%"));
}

TEST_CASE("only the largest disturbance is named, and only where it decided the verdict") {
  const Result before = witnessed(made_case("a", 100), {});
  const Evidence disturbed{.contention = 0.04, .lost = 0.02};
  const Outcome hidden = outcome_of(before, witnessed(made_case("a", 115), disturbed));
  CHECK(hidden.verdict == Verdict::unsure);
  CHECK_THAT(hidden.causes, ContainsSubstring("another program on the same core may have slowed this run") &&
                                !ContainsSubstring("CPU time"));
  const Outcome plain = outcome_of(before, witnessed(made_case("a", 300), disturbed));
  CHECK(plain.verdict == Verdict::slower);
  CHECK_THAT(plain.causes, !ContainsSubstring("may have slowed"));
}

TEST_CASE("of several workers, the middle one of the least disturbed counts") {
  const Result before = witnessed(made_case("a", 100), {});
  const auto after = [](std::vector<std::pair<double, double>> takes) {
    Result result = witnessed(made_case("a", takes[0].first), {.contention = takes[0].second});
    for (const auto& [average, contention] : takes | std::views::drop(1)) {
      result.retakes.push_back(witnessed(made_case("a", average), {.contention = contention}).measurement);
    }
    return result;
  };
  CHECK(outcome_of(before, after({{130, 0}, {100, 0}, {100.5, 0}})).verdict == Verdict::same);
  CHECK(outcome_of(before, after({{130, 0}, {100, 0}})).verdict == Verdict::unsure);
  CHECK(outcome_of(before, after({{108, 0}, {100, 0}, {108.2, 0}})).verdict == Verdict::slower);
  CHECK(outcome_of(before, after({{130, 0.4}, {125, 0.3}, {108, 0}})).speedup->ratio == Approx(100 / 108.0));
}

TEST_CASE("500 unchanged cases do not fail by chance, and one slower case among them does") {
  const auto [threshold, noise] = GENERATE(table<double, double>({{0.05, 0.003}, {0.05, 0.03}, {0.01, 0.003}}));
  CAPTURE(threshold, noise);
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Results runs[2];
  for (Results& run : runs) run = made_run(std::vector(500, made_case("a")));
  for (int trial = 0; trial < 10; ++trial) {
    for (Results& run : runs) {
      for (Result& result : run.cases) {
        result.id = fmt::to_string(&result - run.cases.data());
        const double process = 100 * (1 + 0.005 * normal(random));
        for (double& value : result.measurement.values) value = process * (1 + noise * normal(random));
      }
    }
    REQUIRE(exit_code(made_comparison(runs[0], runs[1], {threshold, true}), /*allow_noisy=*/true) == 0);
  }
  for (double& value : runs[1].cases[7].measurement.values) value *= 1.08 + 15 * noise;
  CHECK(exit_code(made_comparison(runs[0], runs[1], {threshold, true}), /*allow_noisy=*/true) == 1);
}

TEST_CASE("no case is dropped, and the worst come first") {
  const Results base =
      made_run({made_case("same"), made_case("fast"), made_case("slow"), made_case("slowest"), made_case("gone"),
                made_case("wrong"), made_case("skip"), unmeasured_case("mended", Status::error, "crashed"),
                unmeasured_case("never", Status::skipped, "no GPU")});
  const Results other =
      made_run({made_case("same"), made_case("fast", 25), made_case("slow", 200), made_case("slowest", 400),
                unmeasured_case("wrong", Status::wrong, "off by 1"), unmeasured_case("skip", Status::skipped, "no GPU"),
                made_case("mended"), unmeasured_case("never", Status::skipped, "no GPU"), made_case("fresh")});
  const Comparison comparison = made_comparison(base, other);
  CHECK(verdicts_of(comparison.runs[0]) ==
        std::vector<std::string>{"wrong broken", "skip broken", "gone missing", "slowest slower", "slow slower",
                                 "mended new", "fresh new", "never same", "same same", "fast faster"});
  CHECK(*comparison.runs[0].geomean == Approx(std::pow(4 * 0.5 * 0.25, 0.25)));
  CHECK(exit_code(comparison, true) == 1);
  CHECK(exit_code(made_comparison(base, other, {.gated = false}), false) == 0);
}

TEST_CASE("cases match across an ignored key, and by host") {
  const auto with = [](const std::string& dtype, const std::optional<std::string>& host = {}) {
    Result result = made_case(dtype + host.value_or(""));
    result.id = dtype == "f32" ? "matmul/k=8" : "matmul/dtype=" + dtype + "/k=8";
    result.params = result.params.with("dtype", dtype);
    result.execution.host = host;
    return result;
  };
  using Lines = std::vector<std::string>;
  const Results f32 = made_run({with("f32")});
  const Results halves = made_run({with("bf16"), with("f16")});
  CHECK_THROWS_WITH(compare_runs(f32, halves, {}),
                    ContainsSubstring("no case in common") && ContainsSubstring("--ignore dtype"));
  const RunComparison across = compare_runs(f32, halves, {.ignore = {"dtype"}});
  CHECK(verdicts_of(across) == Lines{"bf16 same", "f16 same"});
  CHECK_THAT(differences_text(across.differences), ContainsSubstring("dtype, in 1 case: f32 -> bf16"));
  CHECK(verdicts_of(compare_runs(halves, made_run({with("f16")}), {.ignore = {"dtype"}})).size() == 2);

  const Results ab = made_run({with("f32", "a"), with("f32", "b")});
  const Results bc = made_run({with("f32", "b"), with("f32", "c")});
  CHECK(verdicts_of(compare_runs(ab, bc, {})) == Lines{"f32a missing", "f32c new", "f32b same"});
  CHECK(verdicts_of(compare_runs(ab, bc, {.ignore = {"host"}})) == Lines{"f32b same", "f32c same"});
  CHECK(verdicts_of(compare_runs(f32, ab, {})) == Lines{"f32a same", "f32b same"});
}

TEST_CASE("a case that is missing because a key changed names the key") {
  Results base = made_run({made_case("a"), made_case("b"), made_case("c")});
  Results other = made_run({made_case("a"), made_case("b")});
  base.cases[1].id = "matmul/k=b/m=1/n=2";
  other.cases[1].id = "matmul/dtype=bf16/k=b/m=1/n=3";
  const RunComparison run = compare_runs(base, other, {});
  CHECK(run.cases[0].causes ==
        std::vector<std::string>{"a new case of this name differs in dtype, n; --ignore dtype,n matches across that"});
  CHECK(run.cases[1].verdict == Verdict::missing);
  CHECK(run.cases[1].causes.empty());
}

TEST_CASE("a doubt that a noisy base causes is laid at its door") {
  Results base = made_run({made_case("a", {90, 100, 110})});
  const Results other = made_run({made_case("a")});
  CHECK(compare_runs(base, other, {}).warnings.empty());
  base.cases[0].status = Status::noisy;
  CHECK_THAT(compare_runs(base, other, {}).warnings.at(0),
             ContainsSubstring("the baseline was itself noisy in 1 case"));
}

TEST_CASE("a changed case says what changed in it") {
  Result before = made_case("a", 100);
  before.roofline = 0.9;
  before.work.threads = 2;
  before.work.placement = {
      {"conv", "cpu:0", "jit:avx512", 0}, {"relu", "cpu:0", "jit:avx512", 0}, {"sum", "cpu:0", "simd", 1}};
  before.work.profile = {{"conv", "", 80}, {"sum", "", 20}};
  Result after = made_case("a", 200);
  after.roofline = 0.45;
  after.work.threads = 1;
  after.work.placement = {
      {"conv", "cpu:0", "jit:avx2", 0}, {"relu", "cpu:0", "jit:avx2", 1}, {"sum", "cpu:0", "simd", 2}};
  after.work.profile = {{"conv", "", 179}, {"sum", "", 21}};
  CHECK(outcome_of(before, after).causes ==
        "threads: 2 -> 1\n"
        "kernel of conv and 1 more: jit:avx512 -> jit:avx2\n"
        "kernels after fusion: 2 -> 3\n"
        "node conv: 80.00 us -> 179.0 us, 99% of the change\n"
        "share of the roofline: 90% -> 45%");
}

TEST_CASE("a comparison says how the machines and the methods differ") {
  Results base = made_run({witnessed(made_case("a"), {.clock = 3})});
  Results other = made_run({witnessed(made_case("a"), {.clock = 2.5})});
  other.cases[0].measurement.method = "plain";
  base.machine = Params::parse(R"({"isa": "avx512", "cpu_quota": null, "memory": 8e9, "features": ["avx2", "avx512f"],
      "libraries": {"onednn": "3.1", "fmt": "12"}, "gpus": [{"driver": "570"}], "peaks": [{"gflops": 100, "gbps": 10}]})");
  other.machine = Params::parse(R"({"isa": "avx2", "cpu_quota": 2.5, "memory": 8.001e9, "features": ["avx2"],
      "libraries": {"onednn": "3.2", "fmt": "12"}, "gpus": [{"driver": "580"}], "peaks": [{"gflops": 50, "gbps": 10.5}]})");
  const RunComparison run = compare_runs(base, other, {});
  CHECK(
      differences_text(run.differences) ==
      "instruction set (isa): avx512 -> avx2; CPU quota: none -> 2.5; library onednn: 3.1 -> 3.2; "
      "features: avx512f -> nothing more; gpus 0 driver: 570 -> 580; peak of one thread: 100 GFLOP/s -> 50.0 GFLOP/s; "
      "clock: 3.00 GHz -> 2.50 GHz");
  REQUIRE(run.warnings.size() == 2);
  CHECK_THAT(run.warnings[0], ContainsSubstring("ANOTHER KIND OF MACHINE"));
  CHECK_THAT(run.warnings[1], ContainsSubstring("methods differ in 1 case (quiet -> plain)"));
}

}  // namespace
}  // namespace tbench::test
