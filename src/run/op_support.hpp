#pragma once

// Which devices and dtypes run each op. It follows from the ops and the table of candidates, and asks no backend, so it
// is the same on every machine.

#include <optional>
#include <string>
#include <string_view>

#include "base/suppliers.hpp"
#include "graph/graph.hpp"

namespace tbench {

enum class Support { no, if_the_cpu_has_the_type, yes };

/// The graph of a `--case` in this dtype and pass; nothing if the case does not take them.
std::optional<Graph> graph_of(const std::string& case_text, std::string_view dtype, std::string_view pass);

Support support_of(const Graph& graph, DeviceKind device);

/// All of docs/support.md.
std::string support_page();

}  // namespace tbench
