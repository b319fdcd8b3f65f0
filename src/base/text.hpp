#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tbench {

/// A file's text, decoded as its byte order mark says. Bytes that don't decode stay, for the file's parser to refuse.
std::string as_utf8(std::string bytes);
bool is_utf8(std::string_view text);
/// Nothing unless the bytes are exactly one character of UTF-8.
std::optional<char32_t> code_point(std::string_view character);

/// Any bytes as valid UTF-8, and back.
std::string latin1_to_utf8(std::string_view bytes);
std::string utf8_to_latin1(std::string_view text);

std::string_view trimmed(std::string_view text);
/// Of ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// An ASCII letter, a digit or `_`.
constexpr bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// The choice that `word` most likely misspells.
std::optional<std::string_view> closest_word(std::string_view word, std::span<const std::string_view> choices);

/// Of tbench's own words, in which Markdown would take `*` for emphasis and `|` for the end of a cell.
std::string markdown_escaped(std::string_view text);

}  // namespace tbench
