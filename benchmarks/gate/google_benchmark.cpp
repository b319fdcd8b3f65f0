// Google Benchmark's timing of the very kernel that tbench times:
//   gate_google_benchmark '{op: relu, shape: 1000}' --benchmark_repetitions=3

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "machine/team.hpp"
#include "run/tensor/tensor_case.hpp"
#include "suite/suite.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    fmt::print(stderr, "usage: {} CASE [--benchmark_...]\n", argv[0]);
    return 2;
  }
  const tbench::Params params = tbench::load_suite({.cases = {argv[1]}}).cases.at(0).params;
  tbench::TensorCase tensor_case(params, {.threads = tbench::start_team(params).threads});
  if (const auto why_wrong = tensor_case.prepare()) {
    fmt::print(stderr, "{}\n", *why_wrong);
    return 1;
  }

  benchmark::RegisterBenchmark("case", [&](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) tensor_case.runnable().run(1);
  })->UseRealTime();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
