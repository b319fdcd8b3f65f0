#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <span>

#include "report/printable.hpp"
#include "report/report.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

// A comment on a pull request holds 65,536 characters.
constexpr size_t kMostRows = 200;
constexpr size_t kMostNotes = 50;
/// Past this many characters a table leaves out its rows' details, and the report its tables of nodes.
constexpr size_t kRoomForDetails = 20'000;
constexpr size_t kMostCommands = 20;

/// Nothing in it can be taken for markup, a link or a mention.
std::string inline_text(std::string_view raw) {
  const std::string text = printable(raw);
  const auto in_word = [&](size_t i) { return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])); };
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '<' || c == '>' || c == '&') {
      safe += markup_text({&c, 1});
    } else if (c == '@' || (c == ':' && text.compare(i, 3, "://") == 0)) {
      safe.append(1, c).append("&#8288;");  // a word joiner: unseen, and the end of a mention or an address
    } else {
      const bool harmless = c == '_' && in_word(i - 1) && in_word(i + 1);
      if (!harmless && std::string_view("\\`*_[]|~#$").find(c) != text.npos) safe += '\\';
      safe += c;
    }
  }
  return safe;
}

std::string cell_text(const Cell& cell) {
  const bool bold = !cell.text.empty() && (cell.tone == Tone::bad || cell.tone == Tone::strong);
  return bold ? fmt::format("**{}**", inline_text(cell.text)) : inline_text(cell.text);
}

std::string row_text(const std::vector<Cell>& cells, const std::vector<std::string>& details = {}) {
  std::string text;
  for (const Cell& cell : cells) {
    text += "| " + cell_text(cell);
    if (&cell == cells.data()) {
      for (const std::string& detail : details) text += fmt::format("<br><sub>{}</sub>", inline_text(detail));
    }
    text += ' ';
  }
  return text + "|\n";
}

std::string left_out_text(size_t count, std::string_view noun) {
  return count == 0
             ? ""
             : fmt::format("\n{} did not fit; the JSON and HTML reports have them all.\n", count_text(count, noun));
}

std::string table_text(const Table& table) {
  std::vector<Cell> titles;
  std::string rule;
  for (const Column& column : table.columns) {
    titles.push_back({column.title});
    rule += column.numeric ? "|--:" : "|:--";
  }
  std::string text = fmt::format("\n{}{}|\n", row_text(titles), rule);
  size_t notable_room = std::min<size_t>(kMostRows, std::ranges::count(table.rows, true, &Row::notable));
  size_t other_room = kMostRows - notable_room;
  for (const Row& row : table.rows) {
    size_t& room = row.notable ? notable_room : other_room;
    if (room == 0) continue;
    --room;
    text += text.size() < kRoomForDetails ? row_text(row.cells, row.details) : row_text(row.cells);
  }
  if (!table.total.empty()) text += row_text(table.total);
  return text + left_out_text(table.rows.size() - std::min(kMostRows, table.rows.size()), "more row");
}

std::string legend_text(const Table& table) {
  std::string lines;
  for (const Column& column : table.columns) {
    if (column.meaning.empty()) continue;
    lines += fmt::format("{}**{}**: {}", lines.empty() ? "" : "<br>", inline_text(column.title),
                         inline_text(column.meaning));
  }
  return lines.empty() ? "" : fmt::format("\n<sub>{}</sub>\n", lines);
}

/// Each line is indented to the block, so none can close it; a fence could be closed by the text itself.
std::string code_block(std::span<const std::string> lines) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines) text += fmt::format("      {}\n", printable(line));
  return text;
}

std::string note_text(const Note& note) {
  std::vector<std::string> lines = printable_lines(note.text);
  const std::string first = lines.empty() ? "" : inline_text(lines.front());
  if (!lines.empty()) lines.erase(lines.begin());
  const std::string subject = note.subject.empty() ? "" : inline_text(note.subject) + ": ";
  return fmt::format("\n- **{}**: {}{}\n{}", note.tag.text, subject, first, code_block(lines));
}

}  // namespace

std::string markdown_report(const Report& report) {
  Document document = document_of(report);
  // A page is read from its top, so here the answer comes first, and the lines for a shell last.
  std::ranges::stable_partition(document.sections,
                                [](const Section& section) { return section.topic == Topic::answer; });
  std::ranges::stable_partition(document.sections,
                                [](const Section& section) { return section.topic != Topic::commands; });
  std::string text = fmt::format("## {}: {}\n\n**{}**\n\n{}\n", document.verdict.text, inline_text(document.title),
                                 inline_text(document.summary), inline_text(document.subtitle));
  size_t tables_left_out = 0;
  for (const Section& section : document.sections) {
    if (section.topic == Topic::nodes && text.size() > kRoomForDetails) {
      ++tables_left_out;
      continue;
    }
    if (!section.title.empty()) text += fmt::format("\n### {}\n", inline_text(section.title));
    if (!section.table.rows.empty()) text += table_text(section.table) + legend_text(section.table);
    // The gravest notes are the last.
    const size_t left_out = section.notes.size() - std::min(kMostNotes, section.notes.size());
    for (const Note& note : section.notes | std::views::drop(left_out)) text += note_text(note);
    text += left_out_text(left_out, "more note");
    const size_t shown = std::min(kMostCommands, section.commands.size());
    text += code_block(std::span(section.commands).first(shown));
    text += left_out_text(section.commands.size() - shown, "more line");
  }
  return text + left_out_text(tables_left_out, "more table");
}

}  // namespace tbench
