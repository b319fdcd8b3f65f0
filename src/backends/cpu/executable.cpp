#include <algorithm>
#include <chrono>
#include <cstring>

#include "backends/cpu/executable.hpp"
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

class CpuExecutable final : public ScheduledExecutable<Buffer, Binder> {
 public:
  CpuExecutable(const Graph& graph, CpuSchedule schedule, std::vector<std::string> warnings)
      : ScheduledExecutable(graph, std::move(schedule), kAlignment),
        plan_{.device = "cpu:0", .host_bytes = arena_.bytes, .warnings = std::move(warnings)} {
    for (const CpuSchedule::Stage& stage : schedule_.stages) plan_.steps.push_back(stage.step);
  }

  const Plan& plan() const override { return plan_; }

  void allocate() override {
    memory_ = HostMemory(arena_.bytes);
    std::vector<std::byte*> blocks;
    blocks.reserve(arena_.offsets.size());
    for (const int64_t offset : arena_.offsets) blocks.push_back(memory_.data() + offset);
    addresses_ = Addresses(std::move(blocks));
    for (const CpuSchedule::Stage& stage : schedule_.stages) {
      starts_.push_back(kernels_.size());
      for (const Binder& bind : stage.kernels) kernels_.push_back(bind(addresses_));
      if (!stage.step.timed) first_timed_ = kernels_.size();
    }
    starts_.push_back(kernels_.size());
  }

  double run_step(size_t step) override {
    return seconds_of(std::span(kernels_).subspan(starts_[step], starts_[step + 1] - starts_[step]), 1);
  }

  double run(int64_t iterations) override { return seconds_of(std::span(kernels_).subspan(first_timed_), iterations); }

  void evict_caches() override { flush_from_caches(memory_.bytes()); }

  std::vector<std::span<const std::byte>> host_memory() const override { return {memory_.bytes()}; }

 private:
  void store(const Buffer& buffer, const HostTensor& values) override {
    store_values(values, buffer.layout, addresses_.of(buffer));
  }

  HostTensor fetch(const Buffer& buffer, const Tensor& tensor) override {
    return load_values(addresses_.of(buffer), tensor, buffer.layout);
  }

  void fill(BlockId block, std::byte value) override {
    std::memset(addresses_.of({block}), static_cast<int>(value), schedule_.blocks[block].bytes);
  }

  Plan plan_;
  HostMemory memory_;
  Addresses addresses_;
  std::vector<Kernel> kernels_;
  std::vector<size_t> starts_;  ///< each step's first kernel, then the end
  size_t first_timed_ = 0;
};

}  // namespace

std::unique_ptr<Executable> make_executable(const Graph& graph, CpuSchedule schedule,
                                            std::vector<std::string> warnings) {
  return std::make_unique<CpuExecutable>(graph, std::move(schedule), std::move(warnings));
}

}  // namespace tbench::cpu
