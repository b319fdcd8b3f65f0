#pragma once

// A `command`, `setup` or `teardown` that is written as a string.

#include <string>
#include <vector>

namespace tbench {

/// `sh -c`, or `bash -c` where the text has bash's syntax. Debian's `sh` would take much of that for something else
/// with no complaint: `a &> log` for a start in the background, and `{1..9}` for one word.
std::vector<std::string> shell_arguments(const std::string& text);

/// Whether its last command is put in the background.
bool ends_in_background(const std::string& text);

}  // namespace tbench
