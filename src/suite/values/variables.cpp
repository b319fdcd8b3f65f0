#include "suite/values/variables.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "suite/limits.hpp"
#include "suite/yaml/mistakes.hpp"

namespace tbench::suite {
namespace {

/// The length of the `${...}` that `text` starts with. A default may hold further ones.
size_t reference_length(std::string_view text) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i + 1;
  }
  throw UsageError("{} has no closing brace; write ${{NAME}}, or $${{ for the text itself", shown(text));
}

std::string value_of(std::string_view reference) {
  const std::string_view inside = reference.substr(2, reference.size() - 3);
  const size_t separator = inside.find(":-");
  const std::string name(inside.substr(0, separator));
  if (name.empty() || !std::ranges::all_of(name, is_word_character)) {
    throw UsageError("{} is not a variable; write ${{NAME}} or ${{NAME:-default}}", shown(reference));
  }
  const char* value = std::getenv(name.c_str());
  if (separator != std::string_view::npos && (!value || !*value)) return expand_variables(inside.substr(separator + 2));
  if (!value) throw UsageError("the variable {0} is not set; export it, or write ${{{0}:-default}}", name);
  if (!is_utf8(value)) throw UsageError("the variable {} is not UTF-8; set it to text that is", name);
  return value;
}

}  // namespace

std::string expand_variables(std::string_view text) {
  std::string expanded;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    expanded += text.substr(0, start);
    const bool escaped = start > 0 && text[start - 1] == '$';
    const size_t length = escaped ? 2 : reference_length(text.substr(start));
    expanded += escaped ? "{" : value_of(text.substr(start, length));
    text.remove_prefix(start + length);
  }
  return expanded.append(text);
}

std::vector<std::string> variables_in(std::string_view text) {
  std::vector<std::string> names;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${", start + 1)) {
    if (start > 0 && text[start - 1] == '$') continue;
    const std::string_view rest = text.substr(start + 2);
    names.emplace_back(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
  }
  return names;
}

std::string escape_variables(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("${")) escaped += '$';
    escaped += text[i];
  }
  return escaped;
}

}  // namespace tbench::suite
