#pragma once

#include <string_view>

#include "base/params.hpp"

namespace tbench {

/// Parses a results file, about twice as fast as `Json::parse`. Throws a UsageError that names `origin`, and says
/// whether the text is empty, cut short, nested without end, or no JSON.
Json parse_json_document(std::string_view text, std::string_view origin);

}  // namespace tbench
