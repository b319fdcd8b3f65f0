#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "base/shape.hpp"

namespace tbench::capture {

/// The arguments of one call of an operator, by their positions. What is asked for and was not recorded is Unsupported.
class Arguments {
 public:
  /// `first` makes that position 0, as a backward operator needs to pass for its forward one.
  explicit Arguments(const Json& lists, size_t first = 0) : lists_(lists), first_(first) {}

  /// False for None too.
  bool is_tensor(size_t position) const;
  /// That of a scalar is {1}.
  Shape shape(size_t position) const;
  std::vector<Shape> shapes(size_t position) const;
  std::string dtype(size_t position) const;
  /// A tensor's axes from the outermost in memory. They are in their own order if no strides were recorded.
  Shape order(size_t position) const;

  /// As Python would print it; empty for None.
  std::string text(size_t position) const;
  bool flag(size_t position) const { return text(position) == "True"; }
  std::optional<double> number(size_t position) const;
  /// Of a list or of one number; none for None.
  Shape integers(size_t position) const;
  int64_t integer(size_t position) const;

 private:
  const Json& entry(std::string_view list, size_t position) const;

  const Json& lists_;
  size_t first_;
};

}  // namespace tbench::capture
