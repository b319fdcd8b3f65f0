#pragma once

// What to write in place of a word that other tools take. Each is empty where nothing is known.

#include <string>
#include <string_view>

#include "cli/command.hpp"

namespace tbench {

/// Such as "`tbench compare`" for `diff`.
std::string command_meant(std::string_view word, const std::vector<std::string_view>& commands);

/// Such as "--set threads=4" for `--threads=4`.
std::string flag_meant(std::string_view argument, const Command& command);

}  // namespace tbench
