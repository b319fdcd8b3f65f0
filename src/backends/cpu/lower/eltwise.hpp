#pragma once

// Elementwise nodes in oneDNN's terms.

#include <optional>

#include "backends/cpu/layouts.hpp"

namespace tbench::cpu {

struct Eltwise {
  dnnl::algorithm algorithm;
  float alpha = 0;
  float beta = 0;
};

/// For a node of one instruction with one tensor argument, where oneDNN has its function.
std::optional<Eltwise> eltwise_of(const Node& node);
/// For a node of one instruction with two tensor arguments, where oneDNN has its function.
std::optional<dnnl::algorithm> binary_of(const Node& node);

}  // namespace tbench::cpu
