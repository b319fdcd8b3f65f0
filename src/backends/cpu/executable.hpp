#pragma once

// The CPU's part of a schedule: its views of memory, and kernels whose code is not generated yet.

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backends/cpu/kernels/array.hpp"
#include "backends/cpu/layouts.hpp"
#include "backends/schedule.hpp"

namespace tbench::cpu {

/// A view of one block of the arena.
struct Buffer {
  BlockId block = kNone;
  Desc layout;
  DType dtype = DType::f32;
  int64_t offset = 0;  ///< bytes; only for a part of a `concat`

  Buffer seen_as(const Desc& view) const { return {block, view, dtype, offset}; }
};

inline BlockId block_of(const Buffer& buffer) { return buffer.block; }

/// Where each block is, once the arena is allocated.
class Addresses {
 public:
  explicit Addresses(std::vector<std::byte*> blocks = {}) : blocks_(std::move(blocks)) {}
  /// Null for an empty Buffer.
  std::byte* of(const Buffer& buffer) const {
    return buffer.block == kNone ? nullptr : blocks_[buffer.block] + buffer.offset;
  }
  Array operator[](const Buffer& buffer) const { return {of(buffer), buffer.dtype}; }

 private:
  std::vector<std::byte*> blocks_;
};

/// Generates a kernel's code and gives it its memory.
using Binder = std::function<Kernel(const Addresses&)>;

using CpuSchedule = Schedule<Buffer, Binder>;

std::unique_ptr<Executable> make_executable(const Graph& graph, CpuSchedule schedule,
                                            std::vector<std::string> warnings);

}  // namespace tbench::cpu
