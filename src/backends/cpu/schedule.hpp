#pragma once

// A lowered graph: kernels over buffers, with nothing allocated and no code generated yet.

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backends/arena.hpp"
#include "backends/backend.hpp"
#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/layouts.hpp"

namespace tbench::cpu {

/// A view of one block of the arena. Several tensors may share a block, by a reshape or in place.
struct Buffer {
  int block = kNone;
  Desc layout;
  DType dtype = DType::f32;

  Buffer seen_as(const Desc& view) const { return {block, view, dtype}; }
};

/// Where each block is, once the arena is allocated.
class Addresses {
 public:
  explicit Addresses(std::vector<std::byte*> blocks = {}) : blocks_(std::move(blocks)) {}
  /// Null for an empty Buffer.
  std::byte* of(const Buffer& buffer) const { return buffer.block == kNone ? nullptr : blocks_[buffer.block]; }
  Array operator[](const Buffer& buffer) const { return {of(buffer), buffer.dtype}; }

 private:
  std::vector<std::byte*> blocks_;
};

/// Generates a kernel's code and gives it its memory.
using Binder = std::function<Kernel(const Addresses&)>;

struct ScheduledStep {
  std::vector<Binder> kernels;
  std::map<TensorId, Buffer> tensors;
  std::vector<int> read_blocks;
  std::vector<int> written_blocks;
};

/// A buffer that is filled before anything runs.
struct Load {
  Buffer buffer;
  Tensor like;
  std::function<std::vector<float>(const SourceValues&)> values;
  TensorId input = kNone;  ///< where it holds an input, which `write` may replace
};

struct Schedule {
  Plan plan;
  std::vector<ScheduledStep> steps;  ///< one for each of the plan's
  std::vector<Lifetime> blocks;
  std::vector<Load> loads;
};

std::unique_ptr<Executable> make_executable(const Graph& graph, Schedule schedule);

}  // namespace tbench::cpu
