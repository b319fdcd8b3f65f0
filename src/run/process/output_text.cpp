#include "run/process/output_text.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>
#include <vector>

namespace tbench {
namespace {

constexpr char kEscape = '\x1b';
constexpr size_t kFirstLineCount = 4;
constexpr size_t kLastLineCount = 10;
constexpr size_t kShownColumns = 200;

/// The length of the escape sequence at the start of `text` (ECMA-48). One that is cut short ends with its line.
size_t sequence_length(std::string_view text) {
  size_t end = 1;
  const auto next_is = [&](char low, char high) { return end < text.size() && text[end] >= low && text[end] <= high; };
  if (text.substr(1).starts_with(']')) {  // a title or a link: up to a bell, or to the next sequence
    end = std::min(text.find_first_of("\a\x1b\r\n", 1), text.size());
    return end + (next_is('\a', '\a') ? 1 : 0);
  }
  const bool has_parameters = next_is('[', '[');
  if (has_parameters) ++end;
  while (next_is(' ', has_parameters ? '?' : '/')) ++end;
  return end + (next_is('0', '~') ? 1 : 0);
}

std::vector<std::string> lines_to_show(std::string_view output) {
  std::vector<std::string> lines;
  std::istringstream text(plain_lines(output));
  for (std::string line; std::getline(text, line);) {
    std::erase(line, '\0');
    if (line.find_first_not_of(" \t-=") == std::string::npos) continue;
    lines.push_back("\n  " + line.substr(0, kShownColumns) + (line.size() > kShownColumns ? "..." : ""));
  }
  return lines;
}

}  // namespace

std::string plain_lines(std::string_view output) {
  std::string text;
  for (size_t at = output.find(kEscape); at != std::string_view::npos; at = output.find(kEscape)) {
    text += output.substr(0, at);
    output.remove_prefix(at + sequence_length(output.substr(at)));
  }
  text += output;
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at)) text[at] = '\n';
  return text;
}

std::string last_lines_of(std::string_view output) {
  const std::vector<std::string> lines = lines_to_show(output);
  return std::accumulate(lines.end() - std::min(lines.size(), kLastLineCount), lines.end(), std::string());
}

std::string first_lines_of(std::string_view output) {
  const std::vector<std::string> lines = lines_to_show(output);
  return std::accumulate(lines.begin(), lines.begin() + std::min(lines.size(), kFirstLineCount), std::string());
}

}  // namespace tbench
