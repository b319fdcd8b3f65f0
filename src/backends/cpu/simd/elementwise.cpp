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
  DType dtype;
};

struct RepeatedInput {
  size_t input;
  int element_bytes;
  std::vector<Run> runs;
};

/// One thread's own.
struct Workspace {
  std::vector<Block> scratch;
  std::vector<std::array<Block, 2>> repeated;  ///< room for elements of up to 8 bytes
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
      stages_.push_back(
          {loop_of(stage.kind), operands[0], operands[1], operands[2], stage.result, stage.affine, stage.kind.dtype});
    }
    for (const auto& [input, runs] : task.repeats) repeats_.push_back({input, size_of(task.input_dtypes[input]), runs});
    workspaces_.resize(elements_ >= kElementsForTeam ? omp_get_max_threads() : 1);
    for (Workspace& workspace : workspaces_) furnish(workspace, task, schedule);
  }

  void run(const void* const* inputs, void* const* outputs) {
    const size_t groups = elements_ / kLoopMultiple;
    const auto run_share = [&](size_t thread, size_t threads) {
      run_share_in(workspaces_[thread], inputs, outputs, groups * thread / threads * kLoopMultiple,
                   groups * (thread + 1) / threads * kLoopMultiple);
    };
    if (workspaces_.size() == 1) {
      run_share(0, 1);
    } else {
#pragma omp parallel num_threads(workspaces_.size())
      run_share(omp_get_thread_num(), omp_get_num_threads());
    }
    if (elements_ % kLoopMultiple != 0) run_tail(inputs, outputs);
  }

  void run_in_caller(const void* const* inputs, void* const* outputs, size_t count) {
    run_share_in(workspaces_[omp_get_thread_num()], inputs, outputs, 0, count);
  }

 private:
  void run_share_in(Workspace& workspace, const void* const* inputs, void* const* outputs, size_t first,
                    size_t end) const {
    for (size_t i = 0; i < tensors_; ++i) {
      workspace.arrays[i].start =
          static_cast<std::byte*>(i < inputs_ ? const_cast<void*>(inputs[i]) : outputs[i - inputs_]);
    }
    run_range(workspace, inputs, first, end);
  }

  static void furnish(Workspace& workspace, const ElementwiseTask& task, const Schedule& schedule) {
    workspace.arrays.reserve(task.input_dtypes.size() + task.output_dtypes.size() + schedule.scratch.size() +
                             128 / sizeof(Array));  // so that no two threads write to one cache line
    for (const DType dtype : task.input_dtypes) workspace.arrays.push_back({nullptr, size_t(size_of(dtype))});
    for (const DType dtype : task.output_dtypes) workspace.arrays.push_back({nullptr, size_t(size_of(dtype))});
    for (const auto& [input, runs] : task.repeats) workspace.arrays[input].element_bytes = 0;
    workspace.repeated.resize(task.repeats.size());
    workspace.scratch.resize(schedule.scratch.size());
    for (size_t i = 0; i < schedule.scratch.size(); ++i) {
      workspace.scratch[i].values.fill(schedule.scratch[i]);
      workspace.arrays.push_back({reinterpret_cast<std::byte*>(&workspace.scratch[i]), 0});
    }
  }

  void run_stages(const Workspace& workspace, size_t at, size_t count) const {
    const std::vector<Array>& arrays = workspace.arrays;
    for (const auto& [loop, a, b, c, result, affine, dtype] : stages_)
      loop({arrays[a].at(at), arrays[b].at(at), arrays[c].at(at), arrays[result].at(at), affine, dtype}, count);
  }

  void run_range(Workspace& workspace, const void* const* inputs, size_t first, size_t end) const {
    const size_t block = workspace.scratch.empty() && repeats_.empty() ? end - first : kBlockElements;
    for (size_t at = first; at < end; at += block) {
      const size_t count = std::min(block, end - at);
      for (size_t index = 0; index < repeats_.size(); ++index) {
        const auto& [input, bytes, runs] = repeats_[index];
        auto* room = reinterpret_cast<std::byte*>(&workspace.repeated[index]);
        workspace.arrays[input].start = const_cast<std::byte*>(
            view_repeated(runs, static_cast<const std::byte*>(inputs[input]), bytes, at, count, room));
      }
      run_stages(workspace, at, count);
    }
  }

  /// The last few elements run on copies. Those are padded with a real input, since a zero might take a slow path.
  void run_tail(const void* const* inputs, void* const* outputs) {
    const size_t count = elements_ % kLoopMultiple;
    const size_t first = elements_ - count;
    std::vector<Array>& arrays = workspaces_[0].arrays;
    for (size_t i = 0; i < tensors_; ++i) arrays[i].start = reinterpret_cast<std::byte*>(&staging_[i]);
    for (size_t i = 0; i < inputs_; ++i) {
      const auto repeat = std::ranges::find(repeats_, i, &RepeatedInput::input);
      const size_t bytes = repeat != repeats_.end() ? repeat->element_bytes : arrays[i].element_bytes;
      const auto* from = static_cast<const std::byte*>(inputs[i]);
      std::byte* copy = arrays[i].start;
      if (repeat != repeats_.end()) {
        copy_repeated(repeat->runs, from, bytes, first, count, copy);
      } else {
        std::memcpy(copy, from + first * bytes, count * bytes);
      }
      for (size_t filled = count; filled < kLoopMultiple; filled *= 2)
        std::memcpy(copy + filled * bytes, copy, filled * bytes);
    }
    run_stages(workspaces_[0], 0, kLoopMultiple);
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
  std::vector<RepeatedInput> repeats_;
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

BlockKernel block_kernel(const Program& program) {
  const ElementwiseTask task{program, std::vector(program.inputs, DType::f32), {DType::f32}, kElementsForTeam};
  return std::bind_front(&Runner::run_in_caller, std::make_shared<Runner>(task, vector_loop));
}

ElementwiseKernel libm_kernel(const ElementwiseTask& task) { return make_kernel(task, libm_loop, "libm"); }

}  // namespace tbench::simd
