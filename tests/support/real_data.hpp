#pragma once

// Inputs as people really have them, which are harder on a check than seeded noise.

#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "graph/graph.hpp"

namespace tbench::test {

inline constexpr std::string_view kDataKinds[] = {"noise",      "flat",       "white",   "pixels", "logits",
                                                  "equal rows", "two levels", "offset",  "sparse", "tiny",
                                                  "masked",     "NaN",        "infinity"};

/// Data of a kind for an input, made from its seeded values. Labels stay labels, and some are ignored.
HostTensor real_data(std::string_view kind, const Tensor& input, HostTensor seeded, Random& random);

}  // namespace tbench::test
