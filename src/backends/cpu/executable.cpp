#include <algorithm>
#include <chrono>
#include <cstring>

#include "backends/cpu/schedule.hpp"
#include "backends/host_memory.hpp"
#include "machine/cache_flush.hpp"

namespace tbench::cpu {
namespace {

constexpr int64_t kAlignment = 128;  // two cache lines, which prefetchers fetch together

double seconds_of(std::span<const Kernel> kernels, int64_t iterations) {
  const auto start = std::chrono::steady_clock::now();
  for (; iterations > 0; --iterations) {
    for (const Kernel& kernel : kernels) kernel();
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class CpuExecutable : public Executable {
 public:
  CpuExecutable(const Graph& graph, Schedule schedule)
      : graph_(graph), schedule_(std::move(schedule)), arena_(lay_out_arena(schedule_.blocks, kAlignment)) {
    schedule_.plan.host_bytes = arena_.bytes;
  }

  const Plan& plan() const override { return schedule_.plan; }

  void allocate() override {
    memory_ = HostMemory(arena_.bytes);
    std::vector<std::byte*> blocks;
    blocks.reserve(arena_.offsets.size());
    for (const int64_t offset : arena_.offsets) blocks.push_back(memory_.data() + offset);
    addresses_ = Addresses(std::move(blocks));
    for (size_t step = 0; step < schedule_.steps.size(); ++step) {
      starts_.push_back(kernels_.size());
      for (const Binder& bind : schedule_.steps[step].kernels) kernels_.push_back(bind(addresses_));
      if (!plan().steps[step].timed) first_timed_ = kernels_.size();
    }
    starts_.push_back(kernels_.size());
  }

  void load(const SourceValues& values) override {
    for (const Load& load : schedule_.loads) store(load, load.values(values));
  }

  void write(TensorId input, std::span<const float> values) override {
    for (const Load& load : schedule_.loads) {
      if (load.input == input) store(load, values);
    }
  }

  std::vector<float> read(size_t step, TensorId tensor) override {
    const Buffer& buffer = schedule_.steps.at(step).tensors.at(tensor);
    return load_values(addresses_.of(buffer), graph_.tensors[tensor], buffer.layout);
  }

  void poison(size_t index) override {
    const ScheduledStep& step = schedule_.steps.at(index);
    for (const int block : step.written_blocks) {
      if (std::ranges::count(step.read_blocks, block) != 0) continue;
      std::memset(addresses_.of({block}), 0xff, schedule_.blocks[block].bytes);  // NaN in every float type
    }
  }

  double run_step(size_t step) override {
    return seconds_of(std::span(kernels_).subspan(starts_[step], starts_[step + 1] - starts_[step]), 1);
  }

  double run(int64_t iterations) override { return seconds_of(std::span(kernels_).subspan(first_timed_), iterations); }

  void evict_caches() override { flush_from_caches(memory_.bytes()); }

  std::vector<std::span<const std::byte>> host_memory() const override { return {memory_.bytes()}; }

 private:
  void store(const Load& load, std::span<const float> values) const {
    store_values(values, load.like, load.buffer.layout, addresses_.of(load.buffer));
  }

  const Graph& graph_;
  Schedule schedule_;
  ArenaLayout arena_;
  HostMemory memory_;
  Addresses addresses_;
  std::vector<Kernel> kernels_;
  std::vector<size_t> starts_;  ///< each step's first kernel, then the end
  size_t first_timed_ = 0;
};

}  // namespace

std::unique_ptr<Executable> make_executable(const Graph& graph, Schedule schedule) {
  return std::make_unique<CpuExecutable>(graph, std::move(schedule));
}

}  // namespace tbench::cpu
