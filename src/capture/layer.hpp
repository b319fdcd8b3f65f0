#pragma once

// Builds the keys of a case, as a suite would write them.

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "base/shape.hpp"

namespace tbench::capture {

/// One op or expression with its inputs.
struct Layer {
  /// As a graph's node has them.
  Json keys;
  std::vector<Shape> inputs;
  /// What a case of the op alone has in place of those; null for a plain `shape`.
  Json sizes;
};

/// Layers in a row. Each reads the one before it, and then its own `inputs`.
struct Chain {
  std::vector<Layer> layers;
  Shape output;
};

/// An `op` or `expr` case where one will do, and else a `graph`.
Json keys_of(const std::vector<Layer>& layers);

/// `3` where all are alike, and else `3x5`.
std::string window_text(const Shape& sizes);

Layer unary_layer(std::string_view op, const Shape& shape);
/// `op` is a name such as `add`. The two shapes broadcast.
Layer binary_layer(std::string_view op, const Shape& x, const Shape& y);
Layer linear_layer(const Shape& x, int64_t features, bool has_bias);
/// The shapes are ... x m x k and ... x k x n, however they are stored. Throws Unsupported where they don't fit.
Chain product_chain(const Shape& a, const Shape& b, bool transpose_a, bool transpose_b);
/// A copy from one order in memory to another. Each lists the axes of `shape`, the outermost first.
Layer permute_layer(const Shape& shape, const Shape& from, const Shape& to);

}  // namespace tbench::capture
