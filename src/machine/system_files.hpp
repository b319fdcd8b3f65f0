#pragma once

// Reading /proc and /sys, where any file may be absent.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tbench {

/// The pieces of `text` between any of the `separators`; none is empty.
std::vector<std::string> pieces_of(std::string_view text, std::string_view separators);

std::vector<std::string> lines_in(const std::filesystem::path& file);
std::vector<std::string> words_in(const std::filesystem::path& file);

/// The rest of the first line that reads `name value`, `name: value` or `name=value`.
std::optional<std::string> field_in(const std::filesystem::path& file, std::string_view name);

/// The whole number that `text` starts with.
std::optional<double> leading_number(const std::optional<std::string>& text);
std::optional<double> number_in(const std::filesystem::path& file);

}  // namespace tbench
