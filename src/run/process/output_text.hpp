#pragma once

// What other programs print, as text.

#include <string>
#include <string_view>

namespace tbench {

/// Takes a terminal's escape sequences out, and lets a carriage return end a line, as a progress bar means it to.
std::string plain_lines(std::string_view output);

/// The last few lines that say something, cut to a readable length. Each is indented and follows a line break.
std::string last_lines_of(std::string_view output);
/// The same for the first few.
std::string first_lines_of(std::string_view output);

}  // namespace tbench
