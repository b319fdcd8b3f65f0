#pragma once

#include "cli/command.hpp"

namespace tbench {

Command schema_command();

}  // namespace tbench
