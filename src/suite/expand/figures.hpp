#pragma once

// The key `metrics`: a command with several figures is several cases, each with one `metric`.

#include <string>
#include <string_view>
#include <vector>

#include "suite/expand/written_case.hpp"

namespace tbench::suite {

struct WrittenFigure {
  /// Empty for a case without `metrics`.
  std::string name;
  WrittenCase written;
  /// No figure of the command has more keys.
  size_t positions = 0;
};

/// A case for each entry of a command's `metrics`, or else the case itself. The keys that they share keep one position.
std::vector<WrittenFigure> figures_of(WrittenCase command, YamlStore& store, Mistakes& mistakes);

/// Whether the figures of one command may differ in this key.
bool is_key_of_figure(std::string_view key);

}  // namespace tbench::suite
