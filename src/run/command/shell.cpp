#include "run/command/shell.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace tbench {
namespace {

/// With each quoted piece left empty, and without escaped characters and comments.
std::string shell_syntax_of(std::string text) {
  static const RE2 kText(R"(\\(?s:.)|(')[^']*'|"(?:[^"\\]|\\(?s:.))*"|(?:^|\s)#.*)");
  RE2::GlobalReplace(&text, kText, R"(\1 _)");
  return text;
}

}  // namespace

std::vector<std::string> shell_arguments(const std::string& text) {
  static const RE2 kBashOnly(R"(&>|\|&|<<<|[<>]\(|\$'|\w=\(|\{\w+\.\.\w+(?:\.\.\w+)?\}|(?:^|[^$])\{[^\s{}]*,[^\s{}]*\})"
                             R"(|(?:^|[\s;&|(])(?:\[\[\s|\(\(|source\s|pipefail\b)|\[ [^\]]* == )");
  // These count in double quotes too.
  static const RE2 kBashVariable(R"(\$\{?(?:RANDOM|SECONDS|EPOCHREALTIME|EPOCHSECONDS|PIPESTATUS)\b)");
  const bool needs_bash = RE2::PartialMatch(shell_syntax_of(text), kBashOnly) || RE2::PartialMatch(text, kBashVariable);
  return {needs_bash ? "bash" : "sh", "-c", text};
}

bool ends_in_background(const std::string& text) { return trimmed(shell_syntax_of(text)).ends_with('&'); }

}  // namespace tbench
