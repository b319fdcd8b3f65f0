#pragma once

#include "cli/command.hpp"

namespace tbench {

Command plan_command();

}  // namespace tbench
