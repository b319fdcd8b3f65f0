#pragma once

#include <string_view>

#include "results/result_json.hpp"

namespace tbench {

/// Throws a UsageError that names `origin`, and says whether the text is empty, cut short, nested without end, or no
/// JSON.
Json parse_results(std::string_view text, std::string_view origin, WithSamples samples);

}  // namespace tbench
