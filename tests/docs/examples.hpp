#pragma once

#include <string>
#include <string_view>
#include <vector>

// Finds the examples in a page. To show something that is not meant to work, put it in a `text` block.
namespace tbench::test {

struct CommandLine {
  /// After `tbench`, and up to any pipe, redirection or comment.
  std::vector<std::string> words;
  /// Prose may name a command or a flag without the arguments that it needs.
  bool in_prose = false;
};

struct Examples {
  /// The `yaml` blocks that are no CI workflow: whole suites, and cases by themselves.
  std::vector<std::string> suites, cases;
  std::vector<CommandLine> command_lines;
};

/// Code in prose counts if it starts with `tbench`, `--case '`, or one of `commands` and an argument.
Examples examples_in_markdown(std::string_view page, const std::vector<std::string_view>& commands);
/// Of a shell script, or of a CI workflow that holds one.
Examples examples_in_script(std::string script);

}  // namespace tbench::test
