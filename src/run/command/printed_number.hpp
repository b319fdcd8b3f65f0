#pragma once

// A number as a program prints it: `12,345.6`, `1.25e+04` or `12.345,6`.

#include <functional>
#include <string>
#include <string_view>

namespace tbench {

/// The key `metric.decimal`.
enum class DecimalMark { unknown, point, comma };

struct PrintedNumber {
  double value = 0;
  std::string text;     ///< its digits as printed, with a decimal point and no marks between thousands
  std::string problem;  ///< if not empty, why there is no value
};

/// Whether the regex asks for this piece of the line, outside its group. A comma that it asks for parts two columns.
using AsksFor = std::function<bool(std::string_view piece)>;

/// The whole number that `group`, a piece of `line`, is a part of.
PrintedNumber number_around(std::string_view line, std::string_view group, DecimalMark decimal,
                            const AsksFor& asks_for);

}  // namespace tbench
