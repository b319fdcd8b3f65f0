#include "base/text.hpp"

#include <simdutf.h>

#include <algorithm>
#include <vector>

namespace tbench {
namespace {

template <class Unit>
std::string converted(std::string_view bytes, size_t (*convert)(const Unit*, size_t, char*)) {
  std::string text(2 * bytes.size(), '\0');
  text.resize(convert(reinterpret_cast<const Unit*>(bytes.data()), bytes.size() / sizeof(Unit), text.data()));
  return text.empty() ? std::string(bytes) : text;
}

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& distance = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      distance = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) distance = std::min(distance, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

std::string as_utf8(std::string bytes) {
  const simdutf::encoding_type encoding = simdutf::BOM::check_bom(bytes.data(), bytes.size());
  bytes.erase(0, simdutf::BOM::bom_byte_size(encoding));
  if (encoding == simdutf::UTF16_LE) return converted<char16_t>(bytes, simdutf::convert_utf16le_to_utf8);
  if (encoding == simdutf::UTF16_BE) return converted<char16_t>(bytes, simdutf::convert_utf16be_to_utf8);
  if (encoding == simdutf::UTF32_LE) return converted<char32_t>(bytes, simdutf::convert_utf32_to_utf8);
  return bytes;
}

bool is_utf8(std::string_view text) { return simdutf::validate_utf8(text.data(), text.size()); }

std::optional<char32_t> code_point(std::string_view character) {
  std::u32string codes(character.size(), 0);
  if (simdutf::convert_utf8_to_utf32(character.data(), character.size(), codes.data()) != 1) return std::nullopt;
  return codes[0];
}

std::string latin1_to_utf8(std::string_view bytes) {
  std::string text(2 * bytes.size(), '\0');
  text.resize(simdutf::convert_latin1_to_utf8(bytes.data(), bytes.size(), text.data()));
  return text;
}

std::string utf8_to_latin1(std::string_view text) {
  std::string bytes(text.size(), '\0');
  bytes.resize(simdutf::convert_utf8_to_latin1(text.data(), text.size(), bytes.data()));
  return bytes;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::optional<std::string_view> closest_word(std::string_view word, std::span<const std::string_view> choices) {
  const std::string lower = lower_case(word);
  std::optional<std::string_view> closest;
  size_t limit = std::min<size_t>(lower.size() / 3, 3) + 1;
  for (const std::string_view choice : choices) {
    if (lower.size() >= choice.size() + limit) continue;
    if (const size_t distance = edit_distance(lower, lower_case(choice)); distance < limit) {
      limit = distance;
      closest = choice;
    }
  }
  return closest;
}

std::string markdown_escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c == '*' || c == '|' || c == '<') safe += '\\';
    safe += c;
  }
  return safe;
}

}  // namespace tbench
