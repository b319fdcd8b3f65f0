#pragma once

#include <omp.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "backends/cpu/cpu_backend.hpp"
#include "base/error.hpp"
#include "check/check.hpp"
#include "support/op_cases.hpp"
#include "workloads/workload.hpp"

namespace tbench::test {

/// A case that is compiled, allocated and loaded.
struct Loaded {
  explicit Loaded(const Params& params, const CompileOptions& options = {}) : graph(build_workload(params).graph) {
    omp_set_num_threads(options.threads);
    executable = cpu::compile(graph, options);
    executable->allocate();
    executable->load(values);
  }

  /// The failure, or "ok".
  std::string check() { return check_executable(graph, *executable, values).failure.value_or("ok"); }
  std::vector<float> output(size_t index = 0) { return read_output(graph, *executable, graph.outputs[index]); }
  int64_t kernels() const {
    return std::ranges::count_if(executable->plan().steps,
                                 [](const Step& step) { return step.timed && !step.nodes.empty(); });
  }

  Graph graph;
  SourceValues values = [this](TensorId source) { return seeded_values(graph.tensors[source], 7); };
  std::unique_ptr<Executable> executable;
};

/// Whether oneDNN has both directions of a product in `dtype` on this CPU.
inline bool trains_in(const std::string& dtype) {
  const Params params = case_params(R"({"op": "linear", "shape": [2, 2], "features": 2, "pass": "backward"})");
  try {
    const Graph graph = build_workload(params.with("dtype", dtype)).graph;
    cpu::compile(graph, {});
    return true;
  } catch (const Unsupported&) {
    return false;
  }
}

}  // namespace tbench::test
