#pragma once

// The loops that draw, round and quantise a weight. They go through billions of elements, on the OpenMP team.

#include "workloads/packed_weights.hpp"

namespace tbench {

void draw_row(uint64_t seed, int64_t row, std::span<float> values);

HostTensor rounded_rows(const RowReader& read, const Shape& shape, DType dtype);

struct QuantisedWeight {
  HostTensor codes, scales;
};

/// As GGUF's Q8_0 and Q4_0: a group's largest magnitude becomes 127, or its extreme value -8.
QuantisedWeight quantised_rows(const RowReader& read, const Shape& shape, const WeightFormat& format);

}  // namespace tbench
