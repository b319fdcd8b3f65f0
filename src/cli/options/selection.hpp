#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "suite/suite.hpp"

namespace tbench {

/// The arguments by which `run` and `plan` choose cases.
struct SelectionFlags {
  std::vector<std::string> suites, cases, filters, sets;
  std::optional<std::string> device, repeats, max_error;
};

/// The options that fill `flags`, which must outlive them.
std::vector<Option> selection_options(SelectionFlags& flags);

/// The argument of `load_suite`. Throws a UsageError.
Selection selection_from(const SelectionFlags& flags);

}  // namespace tbench
