#pragma once

// The vector loops of products with packed weights, for the instruction set in use.

#include "backends/cpu/kernels/array.hpp"
#include "graph/packed_product.hpp"

namespace tbench::cpu {

/// Activations that were rounded to 8 bits. Each block has a scale, and a correction for the weights' offset: minus
/// that offset times the sum of its codes.
struct QuantisedRows {
  int8_t* codes = nullptr;
  float* scales = nullptr;
  int32_t* corrections = nullptr;
};

/// A product, with its memory. `Panels` says how the weight lies.
struct PanelProduct {
  PackedProduct sizes;
  bool has_vnni;
  const std::byte* panels;
  int64_t panel_bytes;
  QuantisedRows quantised;
  const float* x;  ///< for a weight of halves
  Array bias, y;
};

struct PackedMath {
  int64_t panel_width;
  void (*quantise)(const float* x, int64_t blocks, int offset, QuantisedRows to);
  /// Every row of the output, for the features of these panels.
  void (*multiply)(const PanelProduct& product, int64_t first_panel, int64_t end_panel);
};

const PackedMath& packed_math();

}  // namespace tbench::cpu
