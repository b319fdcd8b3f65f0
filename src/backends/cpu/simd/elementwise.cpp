#include "backends/cpu/simd/elementwise.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "backends/cpu/simd/schedule.hpp"
#include "backends/cpu/simd/targets.hpp"

namespace tbench::simd {
namespace {

/// Long enough to pay for a call of each loop; short enough that all stages overlap one another's cache misses.
constexpr size_t kBlockElements = 256;
/// Below this, waking the team costs more than it saves. It is all threads or one, since libgomp ends the threads
/// that a smaller team leaves out, and the next kernel would pay for starting them again.
constexpr size_t kElementsForTeam = 16384;

struct alignas(64) Block {
  std::array<float, kBlockElements> values;
};

/// Where a Place's elements are. Scratch has an `element_bytes` of 0, which makes every block the same one.
struct Array {
  std::byte* start = nullptr;
  size_t element_bytes = 0;

  std::byte* at(size_t element) const { return start + element * element_bytes; }
};

struct BoundStage {
  Loop loop;
  Place a, b, c, result;
  Affine affine;
};

/// One thread's own.
struct Workspace {
  std::vector<Block> scratch;
  std::vector<Array> arrays;
};

class Runner {
 public:
  Runner(const ElementwiseTask& task, Loop (*loop_of)(const LoopKind&))
      : elements_(task.elements),
        inputs_(task.input_dtypes.size()),
        tensors_(inputs_ + task.output_dtypes.size()),
        staging_(tensors_) {
    const Schedule schedule = schedule_of(task);
    for (const Stage& stage : schedule.stages) {
      std::vector<Place> operands = stage.operands;
      operands.resize(3, stage.operands.front());
      stages_.push_back({loop_of(stage.kind), operands[0], operands[1], operands[2], stage.result, stage.affine});
    }
    workspaces_.resize(elements_ >= kElementsForTeam ? omp_get_max_threads() : 1);
    for (Workspace& workspace : workspaces_) furnish(workspace, task, schedule);
  }

  void run(const void* const* inputs, void* const* outputs) {
    const size_t groups = elements_ / kLoopMultiple;
    const auto run_share = [&](size_t thread, size_t threads) {
      Workspace& workspace = workspaces_[thread];
      for (size_t i = 0; i < tensors_; ++i) {
        workspace.arrays[i].start =
            static_cast<std::byte*>(i < inputs_ ? const_cast<void*>(inputs[i]) : outputs[i - inputs_]);
      }
      run_range(workspace, groups * thread / threads * kLoopMultiple, groups * (thread + 1) / threads * kLoopMultiple);
    };
    if (workspaces_.size() == 1) {
      run_share(0, 1);
    } else {
#pragma omp parallel num_threads(workspaces_.size())
      run_share(omp_get_thread_num(), omp_get_num_threads());
    }
    if (elements_ % kLoopMultiple != 0) run_tail(inputs, outputs);
  }

 private:
  static void furnish(Workspace& workspace, const ElementwiseTask& task, const Schedule& schedule) {
    for (const DType dtype : task.input_dtypes) workspace.arrays.push_back({nullptr, size_t(size_of(dtype))});
    for (const DType dtype : task.output_dtypes) workspace.arrays.push_back({nullptr, size_t(size_of(dtype))});
    workspace.scratch.resize(schedule.scratch.size());
    for (size_t i = 0; i < schedule.scratch.size(); ++i) {
      workspace.scratch[i].values.fill(schedule.scratch[i]);
      workspace.arrays.push_back({reinterpret_cast<std::byte*>(&workspace.scratch[i]), 0});
    }
  }

  void run_range(const Workspace& workspace, size_t first, size_t end) const {
    const size_t block = workspace.scratch.empty() ? end - first : kBlockElements;
    const std::vector<Array>& arrays = workspace.arrays;
    for (size_t at = first; at < end; at += block) {
      for (const auto& [loop, a, b, c, result, affine] : stages_) {
        loop({arrays[a].at(at), arrays[b].at(at), arrays[c].at(at), arrays[result].at(at), affine},
             std::min(block, end - at));
      }
    }
  }

  /// The last few elements run on copies. Those are padded with a real input, since a zero might take a slow path.
  void run_tail(const void* const* inputs, void* const* outputs) {
    const size_t count = elements_ % kLoopMultiple;
    const size_t first = elements_ - count;
    std::vector<Array>& arrays = workspaces_[0].arrays;
    for (size_t i = 0; i < tensors_; ++i) arrays[i].start = reinterpret_cast<std::byte*>(&staging_[i]);
    for (size_t i = 0; i < inputs_; ++i) {
      const size_t bytes = arrays[i].element_bytes;
      std::memcpy(arrays[i].start, static_cast<const std::byte*>(inputs[i]) + first * bytes, count * bytes);
      for (size_t filled = count; filled < kLoopMultiple; filled *= 2) {
        std::memcpy(arrays[i].at(filled), arrays[i].start, filled * bytes);
      }
    }
    run_range(workspaces_[0], 0, kLoopMultiple);
    for (size_t i = inputs_; i < tensors_; ++i) {
      const size_t bytes = arrays[i].element_bytes;
      std::memcpy(static_cast<std::byte*>(outputs[i - inputs_]) + first * bytes, arrays[i].start, count * bytes);
    }
  }

  size_t elements_;
  size_t inputs_;
  size_t tensors_;  ///< inputs and outputs
  std::vector<Block> staging_;
  std::vector<BoundStage> stages_;
  std::vector<Workspace> workspaces_;
};

ElementwiseKernel make_kernel(const ElementwiseTask& task, Loop (*loop_of)(const LoopKind&), std::string name) {
  return {[runner = std::make_shared<Runner>(task, loop_of)](const void* const* inputs, void* const* outputs) {
            runner->run(inputs, outputs);
          },
          std::move(name)};
}

}  // namespace

ElementwiseKernel vector_kernel(const ElementwiseTask& task) {
  return make_kernel(task, vector_loop, "simd:" + current_isa());
}

ElementwiseKernel libm_kernel(const ElementwiseTask& task) { return make_kernel(task, libm_loop, "libm"); }

}  // namespace tbench::simd
