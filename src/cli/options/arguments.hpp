#pragma once

#include <span>

#include "cli/command.hpp"

namespace tbench {

/// Fills the options of the command that the arguments name, and returns it. Null if they ask for help or the version,
/// which is then printed. Throws a UsageError.
const Command* parse_arguments(std::span<const Command> commands, int count, char** arguments);

}  // namespace tbench
