#pragma once

#include <string>
#include <vector>

namespace tbench {

/// The names of `--hosts a,b,c` or `--hosts @file`. Throws a UsageError.
std::vector<std::string> host_names(const std::string& list);

}  // namespace tbench
