#pragma once

#include "cli/command.hpp"

namespace tbench {

Command ops_command();

}  // namespace tbench
