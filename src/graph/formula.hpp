#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/program.hpp"

namespace tbench {

struct Formula {
  Program program;
  /// The name of each of the program's inputs.
  std::vector<std::string> inputs;
};

/// Parses elementwise functions, `+ - * /`, comparisons, numbers and brackets; each free name is an input, in order of
/// appearance. Throws a KeyError for `expr` that gives the position.
Formula parse_formula(std::string_view text);

/// As `parse_formula`, for the project's own formulas: inputs are numbered as in `names`, and the functions that
/// exist for gradients are allowed.
Program parse_rule(std::string_view text, std::vector<std::string> names);

}  // namespace tbench
