#pragma once

// The reference of every op that is a contraction.

#include <optional>

#include "graph/reference/contraction.hpp"
#include "graph/reference/reference.hpp"

namespace tbench {

struct Factor {
  Values values;
  /// Whether it holds zeros that a kernel may skip, and so need not multiply by infinity.
  bool padded = false;
};

Factor factor_of(const ReferenceCall& call, size_t input);

/// The call's first output. Each element belongs to at most one of `parts`, and is 0 otherwise. With a `bias_axis`, the
/// call's third input, if it has one, is added along that axis.
Evaluator product_reference(const ReferenceCall& call, const Factor& a, const Factor& b, std::vector<Contraction> parts,
                            std::optional<int64_t> bias_axis = {});

/// For a weight's gradient: `weight`, and as the second output the sums of `dy` across the middle axis of `split`.
Evaluator with_bias_gradient(const ReferenceCall& call, Evaluator weight, const AxisSplit& split);

}  // namespace tbench
