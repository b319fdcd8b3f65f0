#pragma once

#include "cli/command.hpp"

namespace tbench {

Command init_command();

}  // namespace tbench
