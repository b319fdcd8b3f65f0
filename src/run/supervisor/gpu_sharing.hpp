#pragma once

// GPUs that other processes use too, or that let only one use them.

#include <span>

#include "run/supervisor/open_case.hpp"

namespace tbench {

bool may_use_gpu(const Case& one);
/// Whether one of its GPUs is in exclusive-process mode.
bool has_exclusive_gpu(const Host& host);

/// Whether the variants of a group cannot all be open at once.
bool must_take_gpu_alone(std::span<const Case* const> members, std::span<const Host> hosts);

/// For the finished cases of a group: makes evidence of the processes on their GPUs. With `open_together`, the group
/// itself had several workers there, which are none, since they sleep while one of them is timed.
void witness_shared_gpus(std::span<OpenCase* const> all, bool open_together);

}  // namespace tbench
