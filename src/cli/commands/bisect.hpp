#pragma once

#include "cli/command.hpp"

namespace tbench {

Command bisect_command();

}  // namespace tbench
