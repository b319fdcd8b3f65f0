#pragma once

#include <omp.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "backends/cpu/cpu_backend.hpp"
#include "base/error.hpp"
#include "check/check.hpp"
#include "graph/op.hpp"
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
  std::vector<float> output(size_t index = 0) { return executable->output(graph.outputs[index]).floats(); }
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

/// A case's op, or else "expr", "graph" or "model".
inline std::string kind_of(const std::string& keys) {
  const Json parsed = Json::parse(keys);
  for (const char* kind : {"expr", "graph", "model"}) {
    if (parsed.contains(kind)) return kind;
  }
  return parsed["op"];
}

/// The op cases that this CPU must support in a half type. The SIMD kernels convert on any; oneDNN's may be missing.
inline std::vector<std::string> op_cases_in(const std::string& dtype) {
  std::vector<std::string> cases = op_cases();
  if (trains_in(dtype)) return cases;
  std::erase_if(cases, [&](const std::string& keys) {
    const auto needs_onednn = [](const Node& node) { return node.op->multiplies || node.op->spatial_axes > 0; };
    return std::ranges::any_of(build_workload(case_params(keys)).graph.nodes, needs_onednn);
  });
  return cases;
}

}  // namespace tbench::test
