#pragma once

// The JSON of other benchmark tools, as Results. docs/other-tools.md says what is taken from each.

#include <optional>
#include <string>
#include <string_view>

#include "results/result.hpp"

namespace tbench {

constexpr std::string_view kOtherTools = "Google Benchmark, hyperfine, pytest-benchmark or llama-bench";

/// Nothing if no tool that tbench knows wrote it. Throws a UsageError that names `origin` if it is damaged.
std::optional<Results> results_of_other_tool(const Json& json, std::string_view origin);

/// Strict JSON for what those tools write that is none: NaN and Infinity, or an object on each line.
std::optional<std::string> as_strict_json(std::string_view text);

}  // namespace tbench
