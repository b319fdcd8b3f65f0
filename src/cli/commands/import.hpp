#pragma once

#include "cli/command.hpp"

namespace tbench {

Command import_command();

}  // namespace tbench
