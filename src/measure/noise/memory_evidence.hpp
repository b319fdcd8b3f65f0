#pragma once

// What the passes over a case's memory tell.

#include <optional>
#include <span>

#include "measure/slice.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// Sets the readings of memory, from the passes after `slices`, if there are any.
void add_memory_evidence(Evidence& evidence, std::span<const Slice> slices);

/// How the slices' times rose and fell with the control. Where that hardly moved, it is a guess with a wide error.
std::optional<MemoryResponse> memory_response(std::span<const Slice> slices);

}  // namespace tbench
