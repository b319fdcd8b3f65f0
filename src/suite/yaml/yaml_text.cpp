#include "suite/yaml/yaml_text.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>
#include <vector>

#include "base/text.hpp"
#include "suite/limits.hpp"

namespace tbench::suite {
namespace {

constexpr char kMaskedOpen = '\x1C';
constexpr char kMaskedClose = '\x1D';
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

auto lines_of(std::string_view text) {
  return std::views::split(text, '\n') |
         std::views::transform([](auto line) { return std::string_view(line.begin(), line.end()); });
}

void even_out_line_ends(std::string& text) {
  size_t length = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[length++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(length);
  // Padding and the end-of-file mark of DOS.
  text.erase(text.find_last_not_of(std::string_view("\0\x1A", 2)) + 1);
}

/// JSON writes an emoji as two escapes, which YAML does not join.
void decode_surrogate_pairs(std::string& json) {
  static const RE2 kPairOrBackslash(R"((\\u[dD][89abAB]..\\u....)|\\\\)");
  std::string decoded;
  size_t done = 0;
  std::string_view rest = json;
  for (std::string_view pair; RE2::FindAndConsume(&rest, kPairOrBackslash, &pair);) {
    if (pair.empty()) continue;
    const size_t start = pair.data() - json.data();
    decoded += json.substr(done, start - done) + nlohmann::json::parse(fmt::format("\"{}\"", pair)).get<std::string>();
    done = start + pair.size();
  }
  json = decoded + json.substr(done);
}

void mask_variables(std::string& text) {
  std::vector<size_t> open;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '{' && text[i - 1] == '$') {
      open.push_back(i);
    } else if (text[i] == '\n' || text[i] == '{') {
      open.clear();
    } else if (text[i] == '}' && !open.empty()) {
      text[open.back()] = kMaskedOpen;
      text[i] = kMaskedClose;
      open.pop_back();
    }
  }
}

Mistake tab_mistake(Place place) { return {place, "a tab indents this line, which YAML forbids; indent with spaces"}; }

void check_characters(std::string_view line, Place place, bool tabs_may_indent) {
  const auto at = [&](size_t offset) { return Place{place.source, place.line, static_cast<int>(offset) + 1}; };
  const std::string_view content = trimmed(line);
  if (content.empty() || content.starts_with('#')) return;
  if (line.starts_with('\t') && !tabs_may_indent) throw tab_mistake(at(0));
  if (line.starts_with("```")) throw Mistake(at(0), "this line is a Markdown fence and not YAML; remove it");
  if (const size_t space = line.find(kNoBreakSpace); space != std::string_view::npos) {
    // In a value it is harmless; as indentation, or after `key:` or `-`, it changes what the line means.
    const std::string_view before = trimmed(line.substr(0, space));
    if (before.empty() || before == "-" || (before.ends_with(':') && before.find(':') == before.size() - 1)) {
      throw Mistake(at(space), "this is a no-break space, as web pages have; replace each one with a plain space");
    }
  }
  const auto control = std::ranges::find_if(line, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\x1B'; });
  if (control != line.end()) {
    throw Mistake(at(control - line.begin()), "the byte {:#04x} is not text; a suite is a YAML file in UTF-8",
                  static_cast<int>(*control));
  }
}

/// The parser reads all of a `[[[[...` into memory before it reports the first bracket. This count knows nothing of
/// quotes, so it leaves ample room, and the exact limit is kept by the tree's builder.
void check_brackets(std::string_view line, Place place, size_t& depth) {
  if (trimmed(line).starts_with("- ")) depth = 0;
  for (const char c : line) {
    if (c == '[' || c == '{') ++depth;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if (depth > 100 * kMaxDepth) throw too_deep(place);
  }
}

std::string_view remedy_for(std::string_view complaint) {
  constexpr std::pair<std::string_view, std::string_view> kRemedies[] = {
      {"map flow", "close the `{`, and quote any value inside it that holds a comma, colon, `?` or bracket"},
      {"sequence flow", "close the `[`, and put commas between its items"},
      {"flow end", "close each `{` with `}`, and each `[` with `]`"},
      {"anchor", "define `&name` above `*name`, and quote a value that starts with `*`"},
      {"escape", "put text that holds a backslash in single quotes"},
      {"EOF", "close the quote"},
  };
  for (const auto& [words, remedy] : kRemedies) {
    if (complaint.find(words) != std::string_view::npos) return remedy;
  }
  return "check the indentation here and on the line above, put `{ }` around several keys on one line, and quote any "
         "value that holds `: ` or starts with a sign";
}

}  // namespace

std::string prepared_for_parsing(std::string text, const Source& source) {
  even_out_line_ends(text);
  // JSON is YAML too, and is often indented with tabs.
  const bool is_json = trimmed(text).starts_with('{') || trimmed(text).starts_with('[');
  Place place{&source, 0, 1};
  size_t depth = 0;
  for (const std::string_view line : lines_of(text)) {
    ++place.line;
    check_characters(line, place, is_json);
    check_brackets(line, place, depth);
  }
  if (is_json && nlohmann::json::accept(text)) decode_surrogate_pairs(text);
  mask_variables(text);
  return text;
}

std::string unmask_variables(std::string scalar) {
  std::ranges::replace(scalar, kMaskedOpen, '{');
  std::ranges::replace(scalar, kMaskedClose, '}');
  return scalar;
}

Mistake syntax_mistake(std::string_view text, Place place, std::string_view complaint) {
  int number = 0;
  for (const std::string_view line : lines_of(text)) {
    if (++number > place.line) break;
    if (trimmed(line).starts_with("//")) return {{place.source, number, 1}, "a comment starts with `#`, and not `//`"};
    const size_t tab = line.find('\t');
    if (number >= place.line - 1 && tab < line.find_first_not_of(" \t-") && !trimmed(line).empty()) {
      return tab_mistake({place.source, number, static_cast<int>(tab) + 1});
    }
  }
  return {place, "this is not valid YAML ({}); {}", complaint, remedy_for(complaint)};
}

Mistake too_deep(Place place) { return {place, "the YAML nests past the limit of {} levels; flatten it", kMaxDepth}; }

}  // namespace tbench::suite
