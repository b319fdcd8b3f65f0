#include "run/tensor/own_kernels.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/onnxruntime/onnxruntime_backend.hpp"
#include "check/check.hpp"
#include "graph/op.hpp"
#include "run/tensor/case_sources.hpp"
#include "run/tensor/choose_backend.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench {
namespace {

/// Runtimes work a sigmoid out as a half plus a fraction, so its error does not shrink with a small probability.
std::vector<double> floors_of_tensors(const Graph& graph) {
  constexpr double kErrorOfSigmoid = 0x1p-22;
  std::vector<double> floors(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    if (node.applies(Function::sigmoid)) floors[node.outputs[0]] = kErrorOfSigmoid;
    if (!node.is(OpKind::reshape, OpKind::permute, OpKind::slice, OpKind::concat, OpKind::amax) &&
        !node.applies(Function::copy))
      continue;
    for (const TensorId input : node.inputs) floors[node.outputs[0]] = std::max(floors[node.outputs[0]], floors[input]);
  }
  return floors;
}

}  // namespace

std::optional<OwnKernels> OwnKernels::beside(const Params& params) try {
  if (!runs_in_onnxruntime(params)) return std::nullopt;
  return OwnKernels(params.with("impl", "tbench").with("device", "cpu").with("feed", "resident").with("fuse", true));
} catch (const std::exception&) {
  return std::nullopt;
}

void OwnKernels::describe(Work& work) const {
  const Graph& graph = workload_.graph;
  const Cost cost = cost_of(graph);
  work.flops = cost.flops;
  work.bytes = cost.bytes;
  work.output_shapes.clear();
  for (const TensorId output : graph.outputs) work.output_shapes.push_back(graph.tensors[output].shape);
}

std::optional<Expectation> OwnKernels::expectation(const TensorCaseOptions& options) const try {
  const Graph& graph = workload_.graph;
  const auto executable = compile_for_case(graph, params_, {.threads = options.threads});
  const int64_t needed = executable->plan().host_bytes + check_memory(graph, executable->plan());
  if (needed > options.available_memory.value_or(needed)) return std::nullopt;
  const CaseSources sources(workload_, params_, options.ranks != nullptr ? options.ranks->rank() : 0,
                            options.rank_count);
  executable->allocate();
  executable->load(sources.of(graph));
  const CheckOutcome outcome = check_executable(graph, *executable, sources.of(graph));
  if (outcome.failure || !outcome.conclusive) return std::nullopt;
  Expectation expected = onnxruntime::expectation_of_model(params_, "tbench");
  const std::vector<double> floors = floors_of_tensors(graph);
  for (const TensorId id : graph.outputs) {
    expected.outputs.push_back({graph.tensors[id].name, executable->output(id)});
    expected.floors.push_back(floors[id]);
  }
  return expected;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace tbench
