#pragma once

// What --help and --version print.

#include <span>
#include <string>

#include "cli/command.hpp"

namespace tbench {

std::string program_help(std::span<const Command> commands);
std::string command_help(const Command& command);
/// All of docs/commands.md.
std::string commands_page(std::span<const Command> commands);
std::string version_text();

}  // namespace tbench
