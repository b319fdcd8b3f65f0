#include "backends/python/python_backend.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/opaque_executable.hpp"
#include "backends/python/interpreter.hpp"
#include "backends/python/python_call.hpp"
#include "base/error.hpp"
#include "base/user_code.hpp"
#include "graph/opaque.hpp"

namespace tbench::python {
namespace {

/// The check's allowance for an element grows with each node that it cannot see, and past this many allows too much.
constexpr size_t kMostNodesToFollow = 24;

template <class Base>
class PythonExecutable : public Base, public Stepper {
 public:
  PythonExecutable(const Graph& graph, const CompileOptions& options) : call_(graph, options) {}

  const Plan& plan() const override { return call_.plan(); }
  void allocate() override { call_.allocate(); }
  void load(const SourceValues& values) override { call_.load(values); }
  void write(TensorId id, const HostTensor& values) override { call_.write(id, values); }
  double run(int64_t iterations) override { return call_.run(iterations); }
  HostTensor output(TensorId id) override { return call_.output(id); }
  void poison_outputs() override { call_.poison_outputs(); }
  void evict_caches() override { call_.evict_caches(); }
  std::vector<std::span<const std::byte>> host_memory() const override { return call_.host_memory(); }

  Stepper* stepper() override { return this; }
  HostTensor read(size_t /*step*/, TensorId id) override { return call_.output(id); }
  double run_step(size_t step) override { return call_.run_step(step); }
  void poison(size_t /*step*/) override {
    call_.poison_outputs();
    call_.poison_next_allocations();
  }

 protected:
  PythonCall call_;
};

/// Held to the same work in float64, by Python: a user's `reference`, or a deep network in PyTorch.
class CheckedInPython final : public PythonExecutable<OpaqueExecutable> {
 public:
  CheckedInPython(const Graph& graph, const CompileOptions& options)
      : PythonExecutable(graph, options), graph_(graph), has_reference_(options.params.has("reference")) {}

  NamedTensors outputs() override { return call_.outputs(); }

  Expectation expectation(const SourceValues& sources) override {
    if (is_opaque(graph_) && !has_reference_) return {.doubt = "the case has no `reference`"};
    call_.load(sources);
    Expectation expectation{.against = has_reference_ ? "reference" : "float64",
                            .outputs = call_.expected_outputs(),
                            .tolerance = tolerance()};
    if (expectation.outputs.empty()) return {.doubt = "the reference returns nothing"};
    if (!is_opaque(graph_) && (graph_.pass == Pass::backward || graph_.dtype != DType::f32))
      expectation.doubt = "a deep network magnifies rounding, in its gradients and in a half type most of all";
    const auto is_discrete = [&](TensorId output) { return !is_float(graph_.tensors[output].dtype); };
    if (std::ranges::any_of(graph_.outputs, is_discrete))
      expectation.doubt = "rounding may tip a discrete choice either way";
    call_.poison_next_allocations();
    return expectation;
  }

 private:
  /// That of the coarsest type that goes in or comes out.
  double tolerance() {
    double tolerance = usual_tolerance(graph_.float_dtype());
    for (const Tensor& tensor : graph_.tensors) tolerance = std::max(tolerance, usual_tolerance(tensor.dtype));
    for (const NamedTensor& one : outputs()) tolerance = std::max(tolerance, usual_tolerance(one.values.dtype()));
    return tolerance;
  }

  const Graph& graph_;
  bool has_reference_;
};

void refuse_what_pytorch_ignores(const Graph& graph, const CompileOptions& options) {
  if (!options.isa.empty()) {
    throw Unsupported(
        "`isa` does not reach PyTorch; set ATEN_CPU_CAPABILITY, ONEDNN_MAX_CPU_ISA and MKL_ENABLE_INSTRUCTIONS in "
        "`env`");
  }
  if (graph.dtype == DType::tf32 && interpreter().device == "cpu") throw Unsupported("tf32 needs a GPU; use f32");
}

}  // namespace

std::unique_ptr<Executable> compile(const Graph& graph, const CompileOptions& options) {
  const bool is_pytorch = runs_in_pytorch(options.params);
  if (is_pytorch) refuse_what_pytorch_ignores(graph, options);
  const bool is_network = options.params.has("model") || options.params.has("graph");
  if (is_opaque(graph) || (is_pytorch && is_network && graph.nodes.size() > kMostNodesToFollow))
    return std::make_unique<CheckedInPython>(graph, options);
  return std::make_unique<PythonExecutable<Executable>>(graph, options);
}

}  // namespace tbench::python
