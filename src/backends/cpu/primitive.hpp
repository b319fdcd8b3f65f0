#pragma once

#include <map>
#include <string_view>

#include "backends/cpu/executable.hpp"

namespace tbench::cpu {

/// A buffer for each DNNL_ARG_*. A buffer's layout need only lie in memory as the primitive's does.
using Arguments = std::map<int, Buffer>;

/// Attributes under which a primitive takes its scratchpad from the arena, and never allocates.
dnnl::primitive_attr arena_attributes();

/// Whether oneDNN fell back to its plain loops, which are hundreds of times slower than its other kernels.
bool is_reference(std::string_view kernel_name);

Binder primitive_binder(const dnnl::primitive_desc_base& descriptor, Arguments arguments);

}  // namespace tbench::cpu
