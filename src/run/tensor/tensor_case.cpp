#include "run/tensor/tensor_case.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/user/user_backend.hpp"
#include "base/error.hpp"
#include "base/user_code.hpp"
#include "check/check.hpp"
#include "check/end_to_end.hpp"
#include "check/fingerprint.hpp"
#include "check/shortcuts.hpp"
#include "machine/limits.hpp"
#include "onnx/survey.hpp"
#include "run/tensor/choose_backend.hpp"
#include "run/tensor/decoding.hpp"
#include "run/tensor/describe_work.hpp"
#include "run/tensor/gather.hpp"
#include "run/tensor/graph_runnable.hpp"
#include "run/tensor/own_kernels.hpp"
#include "run/tensor/profile.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench {
namespace {

std::string gigabytes(int64_t bytes) { return fmt::format("{:.2f} GB", bytes / 1e9); }

}  // namespace

std::optional<int64_t> memory_for_each_of(int processes) {
  const std::optional<int64_t> available = available_memory();
  return available ? std::optional(*available / processes) : std::nullopt;
}

struct TensorCase::State {
  State(const Params& params, const TensorCaseOptions& options)
      : params(params),
        options(options),
        workload(build_workload(params, options.rank_count)),
        sources(workload, params, options.ranks != nullptr ? options.ranks->rank() : 0, options.rank_count),
        executable(compile_for_case(graph, params, options)) {
    require_memory(executable->plan().host_bytes);
  }

  void require_memory(int64_t bytes) const {
    if (options.available_memory && bytes > *options.available_memory) {
      throw Error("the case needs {} of memory, and {} is available; use smaller sizes", gigabytes(bytes),
                  gigabytes(*options.available_memory));
    }
  }

  /// Runs the nodes before a `part` once, for inputs like those that it meets in the whole graph; or fills the caches.
  void run_lead_in() {
    Params own = params.with("impl", "auto").with("feed", "resident");
    // A GPU's libraries must not meet a framework's in one process, and the CPU may lack the GPU's dtype.
    const bool moves_to_cpu = runs_in_python(params) && params.text("device") != "cpu";
    if (moves_to_cpu)
      own = own.with("device", "cpu").with("dtype", is_float(graph.dtype) ? "f32" : name_of(graph.dtype));
    const std::optional<Workload> moved = moves_to_cpu ? std::optional(build_workload(own)) : std::nullopt;
    const Graph& lead_in = *(moved ? *moved : workload).lead_in;
    TensorCaseOptions untimed = options;
    untimed.choosing = Choosing::first;
    const auto before = compile_for_case(lead_in, own, untimed);
    require_memory(before->plan().host_bytes + check_memory(lead_in, before->plan()));
    before->allocate();
    before->load(moved ? CaseSources(*moved, own, 0, 1).of(lead_in) : sources.of(lead_in));
    before->run(1);
    for (size_t index = 0; index < lead_in.outputs.size(); ++index) {
      const Tensor& wanted = workload.lead_in->tensors[workload.lead_in->outputs[index]];
      const HostTensor values = before->output(lead_in.outputs[index]);
      sources.set_computed(wanted.name, values.dtype() == wanted.dtype
                                            ? values
                                            : HostTensor(wanted.dtype, wanted.shape, values.floats()));
    }
  }

  CheckOptions check_options() const {
    return {params.has("tolerance") ? std::optional(params.number("tolerance")) : std::nullopt, options.ranks};
  }

  /// Of the last iteration, without the weights and the state that it updated.
  NamedTensors outputs() const {
    if (opaque != nullptr) return opaque->outputs();
    NamedTensors all;
    for (const TensorId id : graph.outputs) {
      if (graph.tensors[id].overwrites == kNone) all.push_back({graph.tensors[id].name, output(id)});
    }
    return all;
  }

  void run_first_iteration() {
    runnable->restart();
    executable->run(1);
    if (opaque == nullptr) return;
    output_shapes.clear();
    for (const NamedTensor& one : opaque->outputs()) output_shapes.push_back(one.values.shape());
  }

  std::optional<std::string> check_opaque_outputs() {
    outcome = check_outputs(opaque->outputs(), *expectation, check_options().tolerance);
    return outcome->failure;
  }

  /// Implementations differ on where NaN arises, and on whether a maximum or a mask passes it on.
  bool may_differ_by_nan() {
    const auto is_finite = [](const NamedTensor& one) { return is_all_finite(one.values); };
    const NamedTensors given = opaque->outputs();
    if (!own_kernels || expectation->against != "tbench" ||
        (std::ranges::all_of(given, is_finite) && std::ranges::all_of(expectation->outputs, is_finite)))
      return false;
    const Expectation unoptimised = opaque->expectation(sources.of(graph));
    return !unoptimised.against.empty() && !check_outputs(given, unoptimised).failure;
  }

  std::optional<std::string> run_check() {
    if (opaque != nullptr) {
      if (!expectation) expectation = opaque->expectation(sources.of(graph));
      run_first_iteration();
      if (!check_opaque_outputs() || !may_differ_by_nan()) return outcome->failure;
      expectation->doubt = "these inputs lead to NaN or infinity, and the unoptimised session gives the same";
      return check_opaque_outputs();
    }
    executable->load(sources.of(graph));
    CheckOptions again = check_options();
    if (outcome) again.earlier = &*outcome;
    outcome = check_executable(graph, *executable, sources.of(graph), again);
    return outcome->failure;
  }

  std::vector<size_t> on_all_ranks(size_t mine) const {
    return options.ranks != nullptr ? gather_values(*options.ranks, mine) : std::vector{mine};
  }

  bool on_any_rank(bool mine) const { return std::ranges::count(on_all_ranks(mine), 1) != 0; }

  HostTensor output(TensorId tensor) const { return executable->output(tensor); }

  std::optional<std::string> check_trained_weights() const {
    size_t combined = 0;
    for (const TensorId tensor : graph.outputs) {
      if (options.ranks != nullptr && graph.tensors[tensor].overwrites != kNone)
        combined = combined * 31 + output_fingerprint(*executable, tensor);
    }
    const std::vector<size_t> all = on_all_ranks(combined);
    const auto other = std::ranges::find_if(all, [&](size_t theirs) { return theirs != all[0]; });
    if (other == all.end()) return std::nullopt;
    return fmt::format("after training, rank {} has different weights from rank 0", other - all.begin());
  }

  /// Leaves the outputs of the first iteration, as timing runs it.
  void repeat_first_iteration() {
    if (runnable->repeats_itself()) return;
    runnable->restart();
    runnable->run(1);
  }

  /// Where the outputs are not bit for bit what was checked, which kernels that add in any order may cause.
  std::optional<std::string> check_changed_outputs() {
    // A training step magnifies such differences in its weights beyond any bound, so only its loss is compared.
    const std::span compared(graph.outputs.data(), graph.pass == Pass::train ? 1 : graph.outputs.size());
    std::vector<HostTensor> timed;
    for (const TensorId tensor : compared) timed.push_back(output(tensor));
    if (const auto failure = run_check()) return "after timing, " + *failure;
    for (size_t index = 0; index < compared.size(); ++index) {
      const double allowed = !is_float(timed[index].dtype()) ? 0 : (graph.dtype == DType::f32 ? 1e-3 : 5e-2);
      if (relative_distance(timed[index], output(compared[index])) <= allowed) continue;
      return fmt::format("{} is right when the kernels run one by one, and differs when they run as they are timed",
                         graph.tensors[compared[index]].name);
    }
    return std::nullopt;
  }

  const Params params;
  const TensorCaseOptions options;
  const Workload workload;
  const Graph& graph = workload.graph;
  CaseSources sources;
  std::unique_ptr<Executable> executable;
  /// The same, if the graph is opaque; the three members below are for such a one.
  OpaqueExecutable* opaque = dynamic_cast<OpaqueExecutable*>(executable.get());
  std::optional<Expectation> expectation;
  std::vector<Shape> output_shapes;
  const std::optional<OwnKernels> own_kernels = OwnKernels::beside(params);
  std::optional<std::string> model_hash;
  std::optional<GraphRunnable> runnable;
  std::optional<CheckOutcome> outcome;
  bool wrong = false;
  std::vector<ProfileEntry> profile;
};

TensorCase::TensorCase(const Params& params, const TensorCaseOptions& options)
    : state_(std::make_unique<State>(params, options)) {}

TensorCase::~TensorCase() = default;

std::optional<std::string> TensorCase::prepare() {
  State& state = *state_;
  const bool checks = state.params.flag("check");
  const Plan& plan = state.executable->plan();
  // With no check, one tensor at a time still passes through the host.
  int64_t largest = 0;
  for (const Tensor& tensor : state.graph.tensors) largest = std::max(largest, tensor.bytes());
  state.require_memory(plan.host_bytes + (checks && !state.opaque ? check_memory(state.graph, plan) : largest));
  if (state.workload.lead_in) state.run_lead_in();
  if (has_onnx_model(state.params))
    state.model_hash = onnx::hash_of(*onnx::ModelFile::open(state.params.text("model")));
  if (checks && state.own_kernels) state.expectation = state.own_kernels->expectation(state.options);
  state.executable->allocate();
  state.runnable.emplace(state.graph, *state.executable, state.sources, state.params.text("cache") == "cold",
                         state.options.ranks);
  if (checks) {
    state.wrong = state.run_check().has_value();
    return state.outcome->failure;
  }
  state.run_first_iteration();
  return std::nullopt;
}

void TensorCase::save_tensors(const std::filesystem::path& folder) {
  const Graph& graph = state_->graph;
  const auto save = [&](std::string_view prefix, size_t count, const std::function<HostTensor(size_t)>& values) {
    const auto file = [&](size_t index) { return folder / fmt::format("{}{}.npy", prefix, index); };
    for (size_t index = 0; index < count; ++index) write_npy(file(index), values(index));
    while (std::filesystem::remove(file(count++))) continue;  // an earlier case's would pass for this one's
  };
  const std::vector<TensorId> sources = graph.sources();
  const bool is_decoder = state_->workload.item == kTokens;  // whose weights and caches may take many gigabytes
  save("in", is_decoder ? 1 : sources.size(),
       [&](size_t index) { return state_->sources.values(graph.tensors[sources[index]]); });
  if (is_decoder) {
    save("out", 1, [&](size_t) { return last_logits(state_->workload, *state_->executable); });
  } else if (graph.outputs.empty()) {
    const NamedTensors outputs = state_->outputs();
    save("out", outputs.size(), [&](size_t index) { return outputs[index].values; });
  } else {
    save("out", graph.outputs.size(), [&](size_t index) { return state_->output(graph.outputs[index]); });
  }
}

FirstIteration TensorCase::first_iteration() const {
  FirstIteration first{.outputs = state_->outputs()};
  // The first token has met no cache yet.
  if (state_->workload.loop) first.outputs[0].values = last_logits(state_->workload, *state_->executable);
  for (const Tensor& tensor : state_->graph.tensors) {
    if (tensor.role == Role::input && tensor.elements() > 0)
      first.inputs.push_back({tensor.name, sample_of(state_->sources.values(tensor))});
  }
  return first;
}

Runnable& TensorCase::runnable() { return *state_->runnable; }

std::optional<std::string> TensorCase::recheck() {
  State& state = *state_;
  if (state.graph.pass == Pass::train && state.on_any_rank(state.runnable->has_diverged())) {
    throw Error("training diverged, so timed steps worked on NaN or infinity; lower `learning_rate`");
  }
  if (!state.outcome) return std::nullopt;
  if (state.opaque != nullptr) {
    if (state.opaque->draws_random_numbers()) return std::nullopt;
    state.repeat_first_iteration();
    state.wrong = state.check_opaque_outputs().has_value();
    return state.wrong ? std::optional("after timing, " + *state.outcome->failure) : std::nullopt;
  }
  if (state.workload.loop) {
    std::optional<std::string> failure =
        check_last_token(state.workload, *state.executable, state.sources.of(state.graph), state.check_options());
    state.wrong = failure.has_value();
    return failure;
  }
  std::optional<std::string> failure = state.graph.pass == Pass::train ? state.check_trained_weights() : std::nullopt;
  if (!failure) {
    state.repeat_first_iteration();
    if (state.on_any_rank(output_fingerprints(state.graph, *state.executable) != state.outcome->fingerprints))
      failure = state.check_changed_outputs();
  }
  if (user::names_a_kernel(state.params.text("impl")) && !state.on_any_rank(failure.has_value())) {
    failure = find_shortcut(state.graph, *state.executable, state.sources.of(state.graph), state.check_options(),
                            [&](bool mine) { return state.on_any_rank(mine); });
    state.runnable->restart();
  }
  state.wrong = failure.has_value();
  return failure;
}

void TensorCase::profile(const TimingOptions& timing_options, const Team& team) {
  State& state = *state_;
  if (state.opaque != nullptr) state.profile = profile_of(state.opaque->profile(state.sources.of(state.graph)));
  if (state.opaque != nullptr && !state.profile.empty()) return;
  const auto agree = [&](bool more) { return state.on_any_rank(more); };
  const std::vector<double> times = state.runnable->runs_on_host() && !timing_options.lockstep
                                        ? measure_segments(*state.runnable, timing_options, team)
                                        : time_steps_unwatched(*state.runnable, agree);
  state.profile = profile_of(state.graph, state.executable->plan(), *state.runnable, times);
  if (state.workload.item == kTokens) state.profile = with_layers_summed(state.profile);
}

Work TensorCase::work() const {
  const State& state = *state_;
  Work work = describe_work(state.workload, state.executable->plan(), state.options.threads);
  work.model_hash = state.model_hash;
  if (state.own_kernels) state.own_kernels->describe(work);
  if (!state.output_shapes.empty()) work.output_shapes = state.output_shapes;
  const std::string against = state.expectation ? state.expectation->against : "float64";
  if (against.empty() && !state.wrong) {
    work.check.status = "unchecked";
  } else if (state.outcome) {
    work.check = {state.wrong ? "wrong" : "ok", 1, state.outcome->worst, state.outcome->conclusive, against};
  }
  work.profile = state.profile;
  return work;
}

int TensorCase::gpu_processes() const { return state_->executable->plan().gpu_processes; }

std::vector<std::string> TensorCase::warnings() const {
  std::vector<std::string> all = state_->executable->plan().warnings;
  std::ranges::copy(state_->workload.warnings, std::back_inserter(all));
  if (state_->outcome) all.insert(all.end(), state_->outcome->warnings.begin(), state_->outcome->warnings.end());
  return all;
}

}  // namespace tbench
