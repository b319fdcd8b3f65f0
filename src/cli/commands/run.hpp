#pragma once

#include "cli/command.hpp"

namespace tbench {

Command run_command();

}  // namespace tbench
