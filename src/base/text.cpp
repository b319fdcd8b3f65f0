#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace tbench {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  std::string_view mark;
  size_t unit_bytes;
  bool big_endian;
};

// UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
constexpr WideEncoding kWideEncodings[] = {
    {"\xFF\xFE\0\0"sv, 4, false}, {"\0\0\xFE\xFF"sv, 4, true}, {"\xFF\xFE", 2, false}, {"\xFE\xFF", 2, true}};

uint32_t unit_at(std::string_view bytes, size_t offset, const WideEncoding& encoding) {
  uint32_t unit = 0;
  for (size_t i = 0; i < encoding.unit_bytes; ++i) {
    unit = unit << 8 | static_cast<uint8_t>(bytes[offset + (encoding.big_endian ? i : encoding.unit_bytes - 1 - i)]);
  }
  return unit;
}

/// Text with no mark gives its encoding away by starting with two ASCII characters.
bool is_encoded_as(std::string_view bytes, const WideEncoding& encoding) {
  if (bytes.starts_with(encoding.mark)) return true;
  const auto is_ascii = [&](size_t index) { return unit_at(bytes, index * encoding.unit_bytes, encoding) - 1 < 127; };
  return bytes.size() >= 2 * encoding.unit_bytes && is_ascii(0) && is_ascii(1);
}

bool is_surrogate(uint32_t code) { return code >= 0xD800 && code < 0xE000; }

void append_utf8(std::string& text, uint32_t code) {
  if (is_surrogate(code) || code > 0x10FFFF) code = 0xFFFD;
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint8_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLeads[following] | code >> 6 * following);
  for (int i = following; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

std::string decode(std::string_view bytes, const WideEncoding& encoding) {
  std::string text;
  const size_t step = encoding.unit_bytes;
  for (size_t offset = 0; offset + step <= bytes.size(); offset += step) {
    uint32_t code = unit_at(bytes, offset, encoding);
    const uint32_t next = offset + 2 * step <= bytes.size() ? unit_at(bytes, offset + step, encoding) : 0;
    if (code >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
      offset += step;
    }
    append_utf8(text, code);
  }
  return text;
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
  const auto* wide = std::ranges::find_if(kWideEncodings, [&](const auto& each) { return is_encoded_as(bytes, each); });
  if (wide != std::end(kWideEncodings)) bytes = decode(bytes, *wide);
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  size_t start = 0;
  while (std::string_view(bytes).substr(start).starts_with(kMark)) start += kMark.size();
  return std::move(bytes.erase(0, start));
}

bool is_utf8(std::string_view text) {
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t offset = 0; offset < text.size();) {
    const auto lead = static_cast<uint8_t>(text[offset++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    uint32_t code = lead & 0xFF >> length;
    for (int i = 1; i < length; ++i) {
      if (offset == text.size() || (text[offset] & 0xC0) != 0x80) return false;
      code = code << 6 | (text[offset++] & 0x3F);
    }
    if (code < kSmallest[length] || code > 0x10FFFF || is_surrogate(code)) return false;
  }
  return true;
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

}  // namespace tbench
