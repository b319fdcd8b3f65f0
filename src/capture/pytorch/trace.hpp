#pragma once

#include <istream>
#include <string_view>

#include "capture/inventory.hpp"

namespace tbench::capture {

/// Whether a file that starts so is a trace in Chrome's format, as PyTorch's profiler writes them.
bool looks_like_trace(std::string_view start);

/// Of nested operators, the outermost that has a case counts. It keeps a few dozen bytes for each operator, and not the
/// file. Throws a UsageError.
void read_trace(std::istream& stream, Inventory& inventory);

}  // namespace tbench::capture
