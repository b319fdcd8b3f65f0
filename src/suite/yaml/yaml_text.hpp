#pragma once

#include <string>
#include <string_view>

#include "suite/yaml/mistakes.hpp"

// What is done to a suite's text around the YAML parser, whose own errors seldom name the cause.
namespace tbench::suite {

/// Evens out line ends, and masks the braces of `${NAME}`, which YAML would misread inside `{...}`. Lines stay as they
/// are. Throws a Mistake for text that the parser would misread or choke on.
std::string prepared_for_parsing(std::string text, const Source& source);
std::string unmask_variables(std::string scalar);

/// The likely cause of the parser's complaint about `text`.
Mistake syntax_mistake(std::string_view text, Place place, std::string_view complaint);
Mistake too_deep(Place place);

}  // namespace tbench::suite
