#pragma once

#include <string>

namespace tbench {

/// Such as "1.0.0".
std::string tbench_version();

}  // namespace tbench
