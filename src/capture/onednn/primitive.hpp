#pragma once

// One call of oneDNN, as its log and benchdnn both describe it, and the case that does the same work.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "capture/inventory.hpp"
#include "capture/layer.hpp"

namespace tbench::capture {

/// A memory descriptor, in oneDNN's words.
struct Operand {
  std::string dtype;
  /// Such as `abcd`, `acdb` or `aBcd16b`; empty if unknown.
  std::string tag;
};

struct Primitive {
  /// As benchdnn's drivers are named: `conv`, `ip` and so on.
  std::string kind;
  std::string problem;
  bool is_backward = false;
  CallKind call = CallKind::whole;
  /// In lower case, and without a prefix such as `eltwise_`.
  std::string algorithm;
  std::string flags;
  double alpha = 0, beta = 0;
  int64_t axis = 1;
  /// Replaces the problem's own, unless it is 0.
  int64_t batch = 0;
  Operand source, weights, destination;
  size_t sources = 1;
  bool has_bias = false;
  /// Such as `eltwise_relu:0.1+sum`.
  std::string post_ops;
};

/// The kinds that have cases.
std::span<const std::string_view> primitive_kinds();

/// Throws Unsupported for what tbench has no case for, and a UsageError for text that is no such problem.
Chain chain_of(const Primitive& primitive);
/// The case of that chain. `is_channels_first` says how its images lie in memory.
Json case_of(const Primitive& primitive, const Chain& chain, bool is_channels_first);

/// Whether a tag means N x C x H x W in memory, or its like with other ranks.
bool is_channels_first(std::string_view tag);
/// What the summary says of a call that works out one gradient.
constexpr const char* kBothGradients =
    "`pass: backward` times a layer's two gradients together, so a pair of such calls counts as one.";

/// In windows.cpp: `conv`, `deconv` and `pool`.
Chain window_chain(const Primitive& primitive);
/// In post_ops.cpp. The layer has no inputs yet.
Layer activation_layer(std::string algorithm, double alpha, double beta);
std::string binary_op(std::string_view algorithm);
void add_post_ops(Chain& chain, const std::string& text);

}  // namespace tbench::capture
