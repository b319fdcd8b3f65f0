// The host's share of checking ResNet-50 training on a GPU, measured without one:
//   check_scale BATCH THREADS
// The steps are those that the CUDA module plans for an H100. The reference stands in for the GPU, off the clock.
#include <fmt/format.h>
#include <omp.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "backends/cuda/cuda_loader.hpp"
#include "backends/fusion.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "check/check.hpp"
#include "check/fingerprint.hpp"
#include "check/interpreter.hpp"
#include "workloads/workload.hpp"

namespace tbench {
namespace {

/// The first thread does all serial work and the largest share of the rest. So its CPU time is what the whole takes
/// where each thread has a core, even on a machine with fewer.
struct Times {
  double first_thread = 0;
  double all_threads = 0;
  double wall = 0;

  static double read(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
  }

  void add_now(double sign) {
    first_thread += sign * read(CLOCK_THREAD_CPUTIME_ID);
    all_threads += sign * read(CLOCK_PROCESS_CPUTIME_ID);
    wall += sign * read(CLOCK_MONOTONIC);
  }
};

class StandIn final : public Executable, public Stepper {
 public:
  StandIn(const Graph& graph, Plan plan) : graph_(graph), plan_(std::move(plan)), readers_(graph.readers()) {}

  const Plan& plan() const override { return plan_; }
  void allocate() override {}
  void load(const SourceValues& values) override {
    for (const TensorId source : graph_.sources()) memory_[source] = values(source);
  }
  void write(TensorId /*tensor*/, const HostTensor& /*values*/) override { throw Error("the check writes nothing"); }
  double run(int64_t /*iterations*/) override { throw Error("the check runs only steps"); }
  HostTensor output(TensorId tensor) override { return read(0, tensor); }
  std::optional<size_t> output_fingerprint_on_device(TensorId tensor) override { return fingerprints_.at(tensor); }
  void poison_outputs() override {}
  void evict_caches() override {}
  std::vector<std::span<const std::byte>> host_memory() const override { return {}; }
  Stepper* stepper() override { return this; }

  void poison(size_t /*step*/) override {}
  std::optional<size_t> fingerprint_on_device(size_t /*step*/, TensorId tensor) override {
    return fingerprints_.at(tensor);
  }

  /// As the module copies out of its pinned memory.
  HostTensor read(size_t /*step*/, TensorId tensor) override {
    const HostTensor& stored = memory_.at(tensor);
    HostTensor copy(stored.dtype(), stored.shape());
    copy_in_parallel(copy.bytes().data(), stored.bytes().data(), stored.bytes().size());
    fetched_bytes += stored.bytes().size();
    return copy;
  }

  double run_step(size_t step) override {
    host.add_now(1);
    compute(plan_.steps[step].nodes);
    host.add_now(-1);
    return 0;
  }

  Times host;
  double fetched_bytes = 0;

 private:
  void compute(const std::vector<NodeId>& nodes) {
    const Border border = border_of(graph_, readers_, nodes);
    std::map<TensorId, Values> given;
    for (const TensorId input : border.inputs) given[input] = values_of(memory_.at(input));
    Interpreter interpreter(graph_, nodes, given, {.screening = true});
    for (const TensorId output : border.outputs) {
      HostTensor& stored = memory_[output] = HostTensor(graph_.tensors[output].dtype, graph_.tensors[output].shape);
      in_parallel(stored.elements(), stored.elements(), [&](int64_t first, int64_t end) {
        StretchBuffer buffer;
        for (; first < end; first += Stretch::kLongest) {
          const Stretch stretch = buffer.at(first, std::min(Stretch::kLongest, end - first));
          interpreter[output].read(stretch);
          stored.write(first, std::vector<float>(stretch.values, stretch.values + stretch.count));
        }
      });
      fingerprints_[output] = fingerprint(stored);
    }
    for (const TensorId input : border.inputs) {
      std::erase_if(unread_[input], [&](NodeId reader) { return std::ranges::count(nodes, reader) > 0; });
      if (unread_[input].empty()) memory_.erase(input);
    }
  }

  const Graph& graph_;
  Plan plan_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<std::vector<NodeId>> unread_ = readers_;
  std::map<TensorId, HostTensor> memory_;
  std::map<TensorId, size_t> fingerprints_;
};

int measure(int batch, int threads) {
  omp_set_num_threads(threads);
  omp_set_schedule(omp_sched_static, 1);  // or a thread that has a core to itself would take the others' tasks
  const Graph graph = build_workload(Params(Json{{"model", "resnet50"},
                                                 {"batch", batch},
                                                 {"image", 224},
                                                 {"classes", 1000},
                                                 {"dtype", "f16"},
                                                 {"pass", "train"},
                                                 {"layout", "nhwc"},
                                                 {"learning_rate", 0.001}}))
                          .graph;
  StandIn gpu(graph, cuda::compile(graph, {.absent_gpu = "h100"})->plan());
  const SourceValues sources = [&](TensorId source) { return seeded_values(graph.tensors[source], 0); };
  gpu.host.add_now(-1);
  gpu.load(sources);
  const CheckOutcome outcome = check_executable(graph, gpu, sources);
  gpu.host.add_now(1);
  fmt::print(
      "batch {}, {} threads: first thread {:.2f} s, all threads {:.2f} s, wall {:.2f} s, {:.2f} GB fetched; {}\n",
      batch, threads, gpu.host.first_thread, gpu.host.all_threads, gpu.host.wall, gpu.fetched_bytes / 1e9,
      outcome.failure.value_or("the check passed"));
  return outcome.failure ? 1 : 0;
}

}  // namespace
}  // namespace tbench

int main(int count, char** arguments) try {
  if (count != 3) throw tbench::Error("usage: check_scale BATCH THREADS");
  return tbench::measure(std::stoi(arguments[1]), std::stoi(arguments[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
