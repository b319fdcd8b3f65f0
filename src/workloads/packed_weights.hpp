#pragma once

// A matrix of weights in the type that the key `weights` asks for, and the nodes that read one.

#include <functional>
#include <map>
#include <span>

#include "graph/graph.hpp"

namespace tbench {

struct WeightFormat {
  /// That of the graph's floats, a half type, `i8`, or `u8` for pairs of 4-bit codes.
  DType stored;
  int64_t group = 0;

  bool is_quantised() const { return !is_float(stored); }
};

/// From the keys `weights` and `group_size`. Throws a KeyError.
WeightFormat weight_format_of(const Graph& graph, const Params& params);

/// Writes one row of a matrix. The team's threads may call it at once.
using RowReader = std::function<void(int64_t row, std::span<float> values)>;

/// Where a weight's values come from. They are read a row at a time, so that no matrix is ever held as floats.
struct WeightValues {
  std::function<RowReader(uint64_t seed)> rows;
  /// All of it with no copy, if it is at hand in that type. May be empty.
  std::function<std::optional<HostTensor>(DType)> in_place;
};

/// Bell-shaped, so that a product's output is as large as its input.
WeightValues seeded_weight(const std::string& name);
WeightValues weight_from(std::function<HostTensor(uint64_t seed)> whole);

/// A source with these values as `dtype`, of one or two axes.
TensorId add_float_weight(Graph& graph, const std::string& name, const Shape& shape, DType dtype, WeightValues values);

/// The weight, and if it is quantised its scales.
std::vector<TensorId> add_weight(Graph& graph, const std::string& name, const Shape& shape, const WeightFormat& format,
                                 const WeightValues& values);

/// Adds products. Those that read one input share its rounding to 8 bits.
class Multiplier {
 public:
  explicit Multiplier(Graph& graph) : graph_(graph) {}

  /// `bias` may be kNone.
  TensorId linear(const std::string& name, TensorId x, const std::vector<TensorId>& weight, TensorId bias);

 private:
  Graph& graph_;
  std::map<TensorId, std::vector<TensorId>> quantised_;
};

/// The rows of a weight or of any other matrix.
TensorId add_lookup(Graph& graph, const std::string& name, TensorId indices, std::vector<TensorId> table);

}  // namespace tbench
