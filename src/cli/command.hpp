#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tbench {

/// A flag, an option with a value, or a positional argument.
struct Option {
  /// "--json", or "SUITE" for a positional argument.
  std::string_view name;
  /// Receives what the user wrote. A bool is a flag; a vector takes an option that is repeated, or many positionals.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*> target;
  /// What help calls the value. Shells complete "FILE", "DIR" and "SUITE" as paths.
  std::string_view value_name;
  std::string_view help;
  std::vector<std::string_view> choices;
  bool required = false;

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_flag() const { return std::holds_alternative<bool*>(target); }
};

/// A subcommand, from which parsing, help and shell completion all come.
struct Command {
  std::string_view name;
  std::string_view help;
  /// Whole command lines, each perhaps with a `# comment`.
  std::vector<std::string_view> examples;
  std::vector<Option> options;
  /// Returns the exit code. It keeps the options' targets alive, by holding a shared pointer to them.
  /// A UsageError that it throws is printed and gives 2; any other exception gives 3.
  std::function<int()> run;
};

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists);

/// In the order of `tbench --help`.
std::vector<Command> all_commands();

}  // namespace tbench
