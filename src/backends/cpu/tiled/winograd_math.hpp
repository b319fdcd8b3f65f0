#pragma once

// The transforms of Winograd's algorithm for 3x3 filters, for the instruction set in use.

#include "backends/cpu/tiled/finish.hpp"

namespace tbench::cpu {

/// A square of places, row by row. Each has a pointer to its channels, of which there is at least a vector's worth.
struct Patch {
  static constexpr int kMostPlaces = 36;

  const float* from[kMostPlaces];
  float* to[kMostPlaces];
  int64_t channels;
  /// How far on the places of a later patch are, which are worth fetching now.
  int64_t from_ahead = 0, to_ahead = 0;
  /// For `to_outputs`. They take the place of the `finish`'s own addend.
  const float* addends[kMostPlaces];
  Finish finish;
};

/// For tiles of m x m outputs, which take (m + 2) x (m + 2) products.
struct WinogradMath {
  using Transform = void (*)(const Patch&);

  Transform from_inputs, from_filter, to_outputs;
  /// The two that the filter's gradient needs beside `from_inputs`.
  Transform from_outputs, to_filter;
};

/// `tile` is m: 2 or 4.
const WinogradMath& winograd_math(int tile);

}  // namespace tbench::cpu
