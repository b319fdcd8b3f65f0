#pragma once

#include "cli/command.hpp"

namespace tbench {

Command machine_command();

}  // namespace tbench
