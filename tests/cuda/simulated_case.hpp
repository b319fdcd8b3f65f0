#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/cuda/module/executable.hpp"
#include "check/check.hpp"
#include "simulator/simulator.hpp"
#include "support/op_cases.hpp"
#include "workloads/workload.hpp"

namespace tbench::test {

/// The second of two ranks that hold the same values.
struct SecondRank : Ranks {
  int rank() const override { return 1; }
  int size() const override { return 2; }
  int local_rank() const override { return 1; }
  void sum(std::span<const float> /*values*/, std::span<float> /*sums*/) override { FAIL("MPI summed for a GPU"); }
  void gather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    last_meeting = simulator::counters();
    std::ranges::copy(mine, std::ranges::copy(mine, all.begin()).out);
    if (std::exchange(awaits_id, false)) std::strcpy(reinterpret_cast<char*>(all.data()), "the id that rank 0 made");
  }
  bool awaits_id = true;
  simulator::Counters last_meeting;
};

inline std::string warnings_of(const Executable& executable) {
  return fmt::format("{}", fmt::join(executable.plan().warnings, "\n"));
}

/// A case that the CUDA module has planned for the simulated GPU.
class SimulatedCase {
 public:
  explicit SimulatedCase(const std::string& keys, const std::string& more = "{}", const CompileOptions& options = {})
      : name(keys + more),
        graph(build_workload(case_params(keys, more), options.ranks != nullptr ? options.ranks->size() : 1).graph),
        executable(cuda::make_executable(graph, options)),
        ranks_(options.ranks) {}

  /// Allocates, tunes and loads. The first load tunes.
  Executable& start() {
    simulator::settings().computes = false;
    executable->allocate();
    executable->load(sources());
    simulator::settings().computes = true;
    executable->load(sources());
    return *executable;
  }

  CheckOutcome check() { return check_executable(graph, start(), sources(), {.ranks = ranks_}); }

  SourceValues sources() const {
    return [this](TensorId id) { return seeded_values(graph.tensors[id], 7); };
  }

  /// Each step's nodes or label, and its kernels: "conv+relu=cudnn:conv2d+relu eng2".
  std::vector<std::string> steps() const {
    std::vector<std::string> lines;
    for (const Step& step : executable->plan().steps) {
      std::string line = step.label;
      for (const NodeId node : step.nodes) line += (line.empty() ? "" : "+") + graph.nodes[node].name;
      lines.push_back(line + "=" + step.kernel);
    }
    return lines;
  }

  std::string name;
  Graph graph;
  std::unique_ptr<Executable> executable;

 private:
  Ranks* ranks_;
};

}  // namespace tbench::test
