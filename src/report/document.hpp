#pragma once

// What a report says, apart from how it is written. The terminal, Markdown and HTML all show the same Document.
// Its text is raw: each format makes it safe in its own way.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/result.hpp"

namespace tbench {

enum class Tone { plain, faint, strong, good, doubtful, bad };

std::string_view name_of(Tone tone);

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  /// What a page sorts by, where the text would mislead.
  std::optional<double> order;
};

struct Column {
  std::string title;
  /// Its cells are a number, and perhaps a space and a unit. The numbers line up on the right.
  bool numeric = false;
  /// What a newcomer needs to read the column. Empty where the title says it all.
  std::string_view meaning;
};

struct Row {
  std::vector<Cell> cells;
  /// Short lines that belong under the row.
  std::vector<std::string> details;
  /// The cases that the row is about, which a page shows when it is picked.
  std::vector<const Result*> cases;
  /// A format with little room leaves out the other rows first.
  bool notable = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;
  /// A last row that sums up the others; may be empty.
  std::vector<Cell> total;
};

struct Note {
  Cell tag;             ///< such as "fail" or "warning"
  std::string subject;  ///< the cases that it concerns
  std::string text;     ///< may have several lines
};

/// An `answer` is what a page shows first.
enum class Topic { cases, nodes, versus, comparison, differences, notes, history, commands, answer, laps };

struct Section {
  Topic topic;
  std::string title;
  Table table;
  std::vector<Note> notes;
  /// Lines for a shell.
  std::vector<std::string> commands;
};

struct Document {
  std::string title;
  std::string subtitle;
  std::vector<Section> sections;
  Cell verdict;  ///< such as "PASS"
  std::string summary;
};

/// Gives each row a cell for each column, and removes the columns that are empty throughout.
void drop_empty_columns(Table& table);

/// Keeps a column's meaning only where the document first has it.
void explain_columns_once(Document& document);

}  // namespace tbench
