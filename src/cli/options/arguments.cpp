// The only file that includes CLI11.

#include "cli/options/arguments.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options/about.hpp"
#include "cli/options/hints.hpp"

namespace tbench {
namespace {

CLI::Option* bind(CLI::App& app, const Option& option) {
  const std::string name(option.name);
  const std::string help(option.help);
  if (option.is_flag()) return app.add_flag(name, *std::get<bool*>(option.target), help);

  const bool takes_many = std::holds_alternative<std::vector<std::string>*>(option.target);
  const auto store = [target = option.target](const CLI::results_t& values) {
    if (const auto* many = std::get_if<std::vector<std::string>*>(&target)) **many = values;
    if (const auto* one = std::get_if<std::string*>(&target)) **one = values.back();
    if (const auto* maybe = std::get_if<std::optional<std::string>*>(&target)) **maybe = values.back();
    return true;
  };
  CLI::Option* bound = app.add_option(name, CLI::callback_t(store), help);
  bound->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (takes_many && option.is_positional()) bound->expected(1, -1)->allow_extra_args();
  return bound;
}

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* bound = bind(app, option)->required(option.required);
  if (option.is_flag()) return;
  if (!option.choices.empty()) {
    bound->check(CLI::IsMember(std::vector<std::string>(option.choices.begin(), option.choices.end())));
  }
}

std::string suggestion(const std::string& meant) {
  return meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant);
}

const Command& command_named(std::span<const Command> commands, std::string_view word) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == word) return command;
    names.push_back(command.name);
  }
  throw UsageError("'{}' is not a command{}; see `tbench --help`", word, suggestion(command_meant(word, names)));
}

/// False if the arguments ask for help.
bool parse_options(const Command& command, int count, char** arguments) {
  CLI::App app;
  app.allow_extras();
  for (const Option& option : command.options) add_option(app, option);
  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see `tbench {} --help`", error.what(), command.name);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    throw UsageError("`tbench {0}` does not take '{1}'{2}; see `tbench {0} --help`", command.name, extra,
                     suggestion(flag_meant(extra, command)));
  }
  return true;
}

}  // namespace

const Command* parse_arguments(std::span<const Command> commands, int count, char** arguments) {
  if (count < 2) throw UsageError("name a command\n\n{}", trimmed(program_help(commands)));
  const std::string_view word = arguments[1];
  if (word == "--version" || word == "-V") {
    fmt::print("{}", version_text());
  } else if (word == "help" && count == 3 && std::string_view(arguments[2]) == "--markdown") {
    fmt::print("{}", commands_page(commands));
  } else if (word == "--help" || word == "-h" || word == "help") {
    fmt::print("{}", count > 2 ? command_help(command_named(commands, arguments[2])) : program_help(commands));
  } else {
    const Command& command = command_named(commands, word);
    if (parse_options(command, count - 1, arguments + 1)) return &command;
    fmt::print("{}", command_help(command));
  }
  return nullptr;
}

}  // namespace tbench
