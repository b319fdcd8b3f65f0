#pragma once

#include "cli/command.hpp"

namespace tbench {

Command compare_command();

}  // namespace tbench
