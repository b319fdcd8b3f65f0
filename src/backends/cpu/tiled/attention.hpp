#pragma once

#include <array>

#include "backends/cpu/kernels/array.hpp"
#include "graph/geometry.hpp"

namespace tbench::cpu {

/// batch x heads x positions x head_dim, with the last axis dense.
struct Heads {
  float* first;
  std::array<int64_t, 3> strides;

  float* at(int64_t batch, int64_t head, int64_t position = 0) const {
    return first + batch * strides[0] + head * strides[1] + position * strides[2];
  }
};

/// Floats of scratch.
int64_t tiled_attention_room(const Attention& sizes);

/// Packs each head's keys and values once, and takes its queries a block at a time. A block's scores stay in the cache,
/// and those that a causal mask hides from all of it are never computed.
Kernel tiled_attention_kernel(const Attention& sizes, Heads q, Heads k, Heads v, Array mask, Heads y, float* room);

}  // namespace tbench::cpu
