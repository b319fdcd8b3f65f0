#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

// The ways in which people spell one of several choices.
namespace tbench::suite {

/// The choice that `text` spells, whatever its letter case and separators, or is a usual other name for.
std::optional<std::string_view> find_choice(std::string_view text, std::span<const std::string_view> choices);
/// The same, or else a UsageError with a remedy.
std::string_view parse_choice(std::string_view text, std::span<const std::string_view> choices);
/// The other names that `find_choice` takes for `choice`.
std::vector<std::string_view> aliases_of(std::string_view choice);

}  // namespace tbench::suite
