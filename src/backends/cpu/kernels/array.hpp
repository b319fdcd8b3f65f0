#pragma once

// What the row kernels share: tensors of any dtype seen as runs of floats, and the split of work over the team.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/dtype.hpp"

namespace tbench::cpu {

using Kernel = std::function<void()>;

/// A tensor's memory; null for a tensor that a kernel may do without.
/// Any type but f32 passes through a per-thread buffer, so two runs that are in use at once need different `slot`s, 0
/// to 3.
struct Array {
  std::byte* data = nullptr;
  DType dtype = DType::f32;

  float* floats() const { return reinterpret_cast<float*>(data); }
  const int32_t* labels() const { return reinterpret_cast<const int32_t*>(data); }
  Array from(int64_t first) const { return {data + first * size_of(dtype), dtype}; }

  const float* read(int64_t first, int64_t count, int slot) const {
    if (data == nullptr) return nullptr;
    return is_stored_as_float(dtype) ? floats() + first : widened(first, count, slot);
  }
  /// Where to compute a run, which `commit` then stores.
  float* target(int64_t first, int64_t count, int slot) const {
    return is_stored_as_float(dtype) ? floats() + first : buffer(count, slot);
  }
  /// Also takes values from anywhere else.
  void commit(int64_t first, int64_t count, const float* values) const;

  static float* buffer(int64_t count, int slot);

 private:
  const float* widened(int64_t first, int64_t count, int slot) const;
};

int team_size();

/// How many parts work on `elements` is worth splitting into.
inline int parts_for(int64_t elements) { return std::clamp<int64_t>(elements / 16384, 1, team_size()); }

/// Calls `work(part, first, end)` for `parts` even shares of `count` items, each on a thread of its own.
void share_out(int parts, int64_t count, const std::function<void(int, int64_t, int64_t)>& work);

}  // namespace tbench::cpu
