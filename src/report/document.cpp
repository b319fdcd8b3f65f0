#include "report/document.hpp"

#include <algorithm>
#include <set>

namespace tbench {

std::string_view name_of(Tone tone) {
  static constexpr std::string_view kNames[] = {"plain", "faint", "strong", "good", "doubtful", "bad"};
  return kNames[static_cast<size_t>(tone)];
}

void drop_empty_columns(Table& table) {
  for (Row& row : table.rows) row.cells.resize(table.columns.size());
  if (!table.total.empty()) table.total.resize(table.columns.size());
  for (size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const Row& row) { return !row.cells[column].text.empty(); })) continue;
    table.columns.erase(table.columns.begin() + column);
    for (Row& row : table.rows) row.cells.erase(row.cells.begin() + column);
    if (!table.total.empty()) table.total.erase(table.total.begin() + column);
  }
}

void explain_columns_once(Document& document) {
  std::set<std::string_view> said;
  for (Section& section : document.sections) {
    for (Column& column : section.table.columns) {
      if (!said.insert(column.meaning).second) column.meaning = {};
    }
  }
}

}  // namespace tbench
