#include "report/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwchar>
#include <optional>
#include <ranges>

#include "base/text.hpp"

namespace tbench {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  ///< absent for a byte that is no UTF-8
};

/// Removes the first character from `text`.
Character take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::string_view bytes = text.substr(0, std::max(1, std::countl_one(lead)));
  const std::optional<char32_t> code = code_point(bytes);
  const Character character{code ? bytes : text.substr(0, 1), code};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

/// Line separators, marks that reorder text, and what XML forbids.
bool is_hazard(char32_t code) {
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (code == U'\n') {
      shown += "\\n";
    } else if (code == U'\t') {
      shown += "\\t";
    } else if (!code || is_control(*code)) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.back()));
    } else if (is_hazard(*code)) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(*code));
    } else {
      shown += bytes;
    }
  }
  return shown;
}

std::vector<std::string> printable_lines(std::string_view text) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  std::vector<std::string> lines;
  for (const auto line : std::views::split(text, '\n')) lines.push_back(printable({line.begin(), line.end()}));
  return lines;
}

std::string markup_text(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"";
  static constexpr std::string_view kEntities[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
  std::string safe;
  for (const char c : printable(text)) {
    const size_t index = kSpecial.find(c);
    safe += index == kSpecial.npos ? std::string_view(&c, 1) : kEntities[index];
  }
  return safe;
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  size_t width = 0;
  while (!text.empty()) {
    const int columns = wcwidth(static_cast<wchar_t>(take_character(text).code.value_or(U'?')));
    width += columns < 0 ? 1 : columns;
  }
  uselocale(previous);
  return width;
}

std::string identifier(std::string_view text) {
  std::string word;
  while (!text.empty()) {
    const char c = take_character(text).bytes[0];
    const bool stays = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    word += stays ? c : '_';
  }
  return word;
}

}  // namespace tbench
