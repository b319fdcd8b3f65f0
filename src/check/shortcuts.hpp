#pragma once

// Timing calls a kernel again and again on the same tensors. These trials show whether it gains from that.

#include <functional>
#include <optional>
#include <string>

#include "check/check.hpp"

namespace tbench {

/// Whether something holds on any rank. All ranks call it together.
using OnAnyRank = std::function<bool(bool)>;

/// For an executable that is one kernel and has just run on `sources`: why its times are not those of its work, if
/// they are not. It leaves other inputs loaded.
std::optional<std::string> find_shortcut(const Graph& graph, Executable& executable, const SourceValues& sources,
                                         CheckOptions options, const OnAnyRank& on_any_rank);

}  // namespace tbench
