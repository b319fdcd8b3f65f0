#pragma once

#include "cli/command.hpp"

namespace tbench {

Command completion_command();

}  // namespace tbench
