#pragma once

#include <string>

#include "results/result.hpp"

namespace tbench {

/// The cases' profiles in the Trace Event format, which Perfetto opens: a track for each case, with its kernels end
/// to end.
std::string render_trace(const Results& results);

}  // namespace tbench
