#pragma once

#include "cli/command.hpp"

namespace tbench {

Command history_command();

}  // namespace tbench
