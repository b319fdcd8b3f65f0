#include "report/page/plain.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace tbench {
namespace {

std::string row_html(const Table& table, const Row& row) {
  std::string html = "<tr>";
  for (size_t column = 0; column < row.cells.size(); ++column) {
    const Cell& cell = row.cells[column];
    html += fmt::format(R"(<td class="{}{}">{})", name_of(cell.tone), table.columns[column].numeric ? " numeric" : "",
                        markup_text(cell.text));
    if (column == 0) {
      for (const std::string& detail : row.details) html += fmt::format("<small>{}</small>", markup_text(detail));
    }
    html += "</td>";
  }
  return html + "</tr>\n";
}

std::string table_html(const Table& table) {
  std::string head, body, legend;
  for (const Column& column : table.columns) {
    const std::string title = markup_text(column.title);
    head += fmt::format(R"(<th scope="col" class="faint{}">{}</th>)", column.numeric ? " numeric" : "", title);
    if (!column.meaning.empty()) legend += fmt::format("<dt>{}</dt><dd>{}</dd>", title, markup_text(column.meaning));
  }
  for (const Row& row : table.rows) body += row_html(table, row);
  if (!table.total.empty()) body += row_html(table, {table.total});
  return fmt::format("<div class=\"wide\"><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>{}", head,
                     body, legend.empty() ? "" : fmt::format(R"(<dl class="meanings faint">{}</dl>)", legend));
}

std::string preformatted_html(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += markup_text(line) + '\n';
  return lines.empty() ? "" : fmt::format("<pre>{}</pre>", text);
}

std::string note_html(const Note& note) {
  std::vector<std::string> lines = printable_lines(note.text);
  if (lines.empty()) lines.emplace_back();
  return fmt::format("<div class=\"note\"><span class=\"pill {}\">{}</span><div>{}{}{}</div></div>\n",
                     name_of(note.tag.tone), markup_text(note.tag.text),
                     note.subject.empty() ? "" : fmt::format("<strong>{}: </strong>", markup_text(note.subject)),
                     markup_text(lines.front()), preformatted_html(std::span(lines).subspan(1)));
}

}  // namespace

std::string section_html(const Section& section) {
  std::string html = R"(<section class="card">)";
  if (!section.title.empty())
    html += fmt::format(R"(<div class="heading"><h2>{}</h2></div>)", markup_text(section.title));
  if (!section.table.rows.empty()) html += table_html(section.table);
  for (const Note& note : section.notes) html += note_html(note);
  return html + preformatted_html(section.commands) + "</section>\n";
}

}  // namespace tbench
