#pragma once

// A long history is hundreds of megabytes, nearly all of it samples. Stepping over them is many times faster than
// parsing them, which nlohmann_json does even for values that it is told to drop.

#include <optional>
#include <string>

namespace tbench {

/// The JSON of a results file with only what a trend needs of each case; or with `whole_case`, that one case with all
/// but its samples. Nothing for other JSON, or where the structure is broken. What is left out is not validated.
std::optional<std::string> skimmed_results(const std::string& text, std::optional<size_t> whole_case = std::nullopt);

}  // namespace tbench
