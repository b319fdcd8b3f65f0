#pragma once

// Users' text, made safe to show.

#include <string>
#include <string_view>
#include <vector>

namespace tbench {

/// One line of valid UTF-8. Control characters, marks that reorder text, and stray bytes become escapes such as `\x1b`.
std::string printable(std::string_view text);
/// The same for each line of `text`.
std::vector<std::string> printable_lines(std::string_view text);

/// Printable, and fit for the content or an attribute of XML or HTML.
std::string markup_text(std::string_view text);

/// The columns that printable text takes on a terminal, whatever the locale.
size_t display_width(std::string_view text);

/// ASCII letters and digits stay; every other character becomes one `_`.
std::string identifier(std::string_view text);

}  // namespace tbench
