#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tbench::suite {

inline bool has_variable(std::string_view text) { return text.find("${") != std::string_view::npos; }

/// Replaces `${NAME}` and `${NAME:-default}` as a shell would, and `$${` by `${`. Throws a UsageError for an unset
/// name.
std::string expand_variables(std::string_view text);

/// The names of the variables that `text` refers to, those in defaults too.
std::vector<std::string> variables_in(std::string_view text);

/// The text that expands to `text`.
std::string escape_variables(std::string_view text);

}  // namespace tbench::suite
