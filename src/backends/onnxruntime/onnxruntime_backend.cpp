#include "backends/onnxruntime/onnxruntime_backend.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "backends/onnxruntime/node_times.hpp"
#include "backends/onnxruntime/session.hpp"
#include "backends/onnxruntime/session_options.hpp"
#include "base/files.hpp"
#include "machine/cache_flush.hpp"
#include "onnx/survey.hpp"

namespace tbench::onnxruntime {
namespace {

namespace fs = std::filesystem;

/// For the profiler, which can only write to a file that it names itself.
class TraceFolder {
 public:
  TraceFolder() : path_(fs::temp_directory_path() / "tbench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw Error("the profile needs a folder in {}: {}", fs::temp_directory_path().string(), std::strerror(errno));
  }
  ~TraceFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TraceFolder(const TraceFolder&) = delete;
  TraceFolder& operator=(const TraceFolder&) = delete;

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

Runtime runtime_of(const Params& params) { return Runtime(params.has("runtime") ? params.text("runtime") : ""); }

class RuntimeExecutable final : public OpaqueExecutable {
 public:
  RuntimeExecutable(const Graph& graph, const CompileOptions& options, bool on_gpu)
      : graph_(graph),
        options_(options),
        on_gpu_(on_gpu),
        file_(onnx::ModelFile::open(options.params.text("model"))),
        survey_(onnx::survey_of(*file_)),
        runtime_(runtime_of(options.params)) {
    if (on_gpu) require_gpu();
    if (!on_gpu && graph.dtype == DType::tf32) throw Unsupported("tf32 needs a GPU; use f32");
    session_options(runtime_, options);  // so that a plan finds a bad one
    plan_.device = fmt::format("{}:{}", on_gpu ? "cuda" : "cpu", options.device_index);
    plan_.steps = {{.nodes = {0}, .kernel = "onnxruntime " + runtime_.version(), .by_library = true}};
    // The runtime holds the file's weights beside its packed ones for a while. Its activations are not known.
    plan_.host_bytes = 2 * survey_.file_bytes;
    for (const Tensor& input : graph.tensors) plan_.host_bytes += input.bytes();
    plan_.device_bytes = on_gpu ? plan_.host_bytes - survey_.file_bytes : 0;
    plan_.warnings = doubts_about_options(runtime_, options);
    if (!draws_random_numbers()) return;
    plan_.warnings.push_back(fmt::format(
        "the model draws random numbers ({}), so its work may differ between iterations. They follow `seed`, and only "
        "the first iteration is checked",
        survey_.random_op));
  }

  const Plan& plan() const override { return plan_; }
  void allocate() override { session_.emplace(runtime_, graph_, options_, settings()); }
  void load(const SourceValues& values) override { session_->load(values); }
  void write(TensorId tensor, const HostTensor& values) override { session_->write(tensor, values); }
  double run(int64_t iterations) override { return run_session(*session_, iterations); }
  NamedTensors outputs() override { return session_->outputs(); }
  bool draws_random_numbers() const override { return !survey_.random_op.empty(); }
  std::optional<double> take_lost_seconds() override { return session_->threads().take_lost_seconds(); }

  void evict_caches() override { flush_process_from_caches(file_->files()); }
  std::vector<std::span<const std::byte>> host_memory() const override { return {}; }

  /// On the CPU, so that a GPU's kernels are held against others. Random numbers differ between the two.
  Expectation expectation(const SourceValues& sources) override {
    if (on_gpu_ && draws_random_numbers()) return {.doubt = "the model draws random numbers on a GPU"};
    const CompileOptions plain{.fuse = false, .threads = options_.threads};
    SessionSettings on_host = settings();
    on_host.on_gpu = false;
    Expectation expected = expectation_of_model(options_.params, "unoptimised");
    try {
      Session session(runtime_, graph_, plain, on_host);
      session.load(sources);
      run_session(session, 1);
      expected.outputs = session.outputs();
    } catch (const Error& error) {
      return {.doubt = fmt::format("the model does not run without optimisations ({})", error.what())};
    }
    return expected;
  }

  std::vector<NodeTime> profile(const SourceValues& sources) override {
    constexpr int kLeastPasses = 4;
    constexpr int kMostPasses = 30;
    constexpr double kEnoughSeconds = 1;
    const TraceFolder folder;
    SessionSettings profiled = settings();
    profiled.profile_prefix = folder.path() / "profile";
    Session session(runtime_, graph_, options_, profiled);
    session.load(sources);
    double seconds = 0;
    for (int pass = 0; pass < kLeastPasses || (pass < kMostPasses && seconds < kEnoughSeconds); ++pass) {
      if (options_.params.text("cache") == "cold") evict_caches();
      seconds += run_session(session, 1);
    }
    if (on_gpu_)
      plan_.warnings.emplace_back("on a GPU the runtime's profile times the launch of each node, not its work");
    return node_times(read_file(session.end_profile()), survey_.filter_shapes);
  }

 private:
  void require_gpu() const {
    if (!options_.absent_gpu.empty())
      throw Unsupported("--for-gpu plans only tbench's own kernels; use `impl: tbench`");
    if (!can_use_gpus(options_.params)) {
      throw Unsupported(
          "this ONNX Runtime is built for CPUs; set `runtime` to the libonnxruntime.so of a GPU build, or use `impl: "
          "tbench`");
    }
    if (options_.params.text("cache") == "cold")
      throw Unsupported("ONNX Runtime cannot empty a GPU's caches; use `cache: warm`, or `impl: tbench`");
  }

  SessionSettings settings() const {
    return {file_->files()[0],
            draws_random_numbers() ? onnx::with_random_seeds(*file_, options_.params.integer("seed")) : "", on_gpu_};
  }

  static double run_session(Session& session, int64_t iterations) try {
    return session.run(iterations);
  } catch (const Error& error) {
    throw Error("{}\nIf the model needs other sizes or particular values, give them with `dims` and `data`",
                error.what());
  }

  const Graph& graph_;
  CompileOptions options_;
  bool on_gpu_;
  std::shared_ptr<const onnx::ModelFile> file_;
  onnx::Survey survey_;
  Runtime runtime_;
  Plan plan_;
  std::optional<Session> session_;
};

}  // namespace

std::unique_ptr<OpaqueExecutable> compile(const Graph& graph, const CompileOptions& options, bool on_gpu) {
  return std::make_unique<RuntimeExecutable>(graph, options, on_gpu);
}

bool can_use_gpus(const Params& params) { return runtime_of(params).has_provider("CUDAExecutionProvider"); }

Expectation expectation_of_model(const Params& params, std::string against) {
  // Both sides round, through a whole network. One of 8 bits turns the least difference into a whole step.
  constexpr double kInF32 = 1e-3;
  constexpr double kInFewerBits = 5e-2;
  const onnx::Survey survey = onnx::survey_of(*onnx::ModelFile::open(params.text("model")));
  const bool is_coarse = survey.is_quantised || survey.precision != DType::f32 || params.text("dtype") == "tf32";
  Expectation expected{.against = std::move(against), .tolerance = is_coarse ? kInFewerBits : kInF32};
  if (!survey.deciding_op.empty())
    expected.doubt = fmt::format("rounding may tip the model's {} either way", survey.deciding_op);
  return expected;
}

}  // namespace tbench::onnxruntime
