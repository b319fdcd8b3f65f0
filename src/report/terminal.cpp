#include <fmt/format.h>

#include <algorithm>

#include "report/printable.hpp"
#include "report/report.hpp"

namespace tbench {
namespace {

constexpr size_t kPageWidth = 120;
/// Names up to this width always stay on their row. A longer one that does not fit the page gets a line of its own.
constexpr size_t kLeastNameWidth = 44;
constexpr std::string_view kGap = "  ";

/// A column's width. For numbers, `head` is that of the number and `tail` that of what follows it.
struct Layout {
  size_t width = 0;
  size_t head = 0;
  size_t tail = 0;
};

size_t head_width(std::string_view text) { return display_width(text.substr(0, text.find(' '))); }

Layout column_layout(const Table& table, size_t column) {
  Layout layout;
  for (const Row& row : table.rows) {
    const std::string text = printable(row.cells[column].text);
    const size_t head = table.columns[column].numeric ? head_width(text) : 0;
    layout.head = std::max(layout.head, head);
    layout.tail = std::max(layout.tail, display_width(text) - head);
  }
  layout.width = std::max(layout.head + layout.tail, display_width(printable(table.columns[column].title)));
  return layout;
}

std::vector<Layout> table_layout(const Table& table) {
  std::vector<Layout> layouts;
  size_t others = 0;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    layouts.push_back(column_layout(table, column));
    if (column > 0) others += kGap.size() + layouts.back().width;
  }
  const size_t room = std::max(kLeastNameWidth, kPageWidth - std::min(kPageWidth, others));
  layouts[0].width = display_width(printable(table.columns[0].title));
  for (const Row& row : table.rows) {
    const size_t width = display_width(printable(row.cells[0].text));
    if (width <= room) layouts[0].width = std::max(layouts[0].width, width);
  }
  return layouts;
}

class Terminal {
 public:
  explicit Terminal(bool colour) : colour_(colour) {}

  std::string write(const Document& document) && {
    if (!document.title.empty()) {
      put(printable(document.title), Tone::strong);
      text_ += kGap;
      line(printable(document.subtitle), Tone::faint);
    }
    for (const Section& section : document.sections) write(section);
    start_paragraph();
    if (!document.verdict.text.empty()) {
      put(document.verdict.text, document.verdict.tone);
      text_ += ": ";
    }
    line(printable(document.summary));
    return std::move(text_);
  }

 private:
  void write(const Section& section) {
    start_paragraph();
    if (!section.title.empty()) line(printable(section.title), Tone::strong);
    if (!section.table.rows.empty()) write(section.table);
    for (const Note& note : section.notes) write(note);
    for (const std::string& command : section.commands) line("  " + printable(command), Tone::faint);
  }

  void write(Table table) {
    if (!table.total.empty()) table.rows.push_back({table.total});
    const std::vector<Layout> layouts = table_layout(table);
    for (size_t column = 0; column < layouts.size(); ++column) {
      const std::string title = printable(table.columns[column].title);
      const size_t spare = layouts[column].width - display_width(title);
      cell(title, Tone::strong, table.columns[column].numeric ? spare : 0, layouts[column].width);
    }
    line("");
    for (const Row& row : table.rows) write(row, table.columns, layouts);
    write_legend(table.columns);
  }

  void write_legend(std::vector<Column> columns) {
    std::erase_if(columns, [](const Column& column) { return column.meaning.empty(); });
    if (columns.empty()) return;
    size_t width = 0;
    for (const Column& column : columns) width = std::max(width, display_width(printable(column.title)));
    start_paragraph();
    for (const Column& column : columns) {
      text_ += kGap;
      cell(printable(column.title), Tone::faint, 0, width);
      line(column.meaning, Tone::faint);
    }
  }

  void write(const Row& row, const std::vector<Column>& columns, const std::vector<Layout>& layouts) {
    for (size_t column = 0; column < layouts.size(); ++column) {
      const Layout& layout = layouts[column];
      std::string text = printable(row.cells[column].text);
      if (display_width(text) > layout.width) line(std::exchange(text, ""), row.cells[column].tone);
      const size_t indent = columns[column].numeric ? layout.width - layout.tail - head_width(text) : 0;
      cell(text, row.cells[column].tone, indent, layout.width);
    }
    line("");
    for (const std::string& detail : row.details) line("  " + printable(detail), Tone::faint);
  }

  void write(const Note& note) {
    put(note.tag.text, note.tag.tone);
    text_ += note.subject.empty() ? ": " : fmt::format(": {}: ", printable(note.subject));
    std::string_view indent;
    for (const std::string& text : printable_lines(note.text)) {
      text_ += std::exchange(indent, "  ");
      line(text);
    }
    if (indent.empty()) line("");
  }

  void cell(std::string_view text, Tone tone, size_t indent, size_t width) {
    text_.append(indent, ' ');
    put(text, tone);
    text_.append(width - indent - display_width(text), ' ').append(kGap);
  }

  void put(std::string_view text, Tone tone) {
    static constexpr std::string_view kCodes[] = {"", "2", "1", "32", "33", "1;31"};
    if (!colour_ || tone == Tone::plain || text.empty()) {
      text_ += text;
    } else {
      text_ += fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(tone)], text);
    }
  }

  /// Ends the line, without spaces at its end.
  void line(std::string_view text, Tone tone = Tone::plain) {
    put(text, tone);
    while (text_.ends_with(' ')) text_.pop_back();
    text_ += '\n';
  }

  void start_paragraph() {
    if (!text_.empty()) text_ += '\n';
  }

  bool colour_;
  std::string text_;
};

}  // namespace

std::string terminal_text(const Document& document, bool colour) { return Terminal(colour).write(document); }

}  // namespace tbench
