#pragma once

#include "cli/command.hpp"

namespace tbench {

Command report_command();

}  // namespace tbench
