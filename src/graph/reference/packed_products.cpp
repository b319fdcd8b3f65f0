// Weights and activations as they were quantised, widened a few rows at a time.
#include <algorithm>
#include <cfloat>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "graph/packed_product.hpp"
#include "graph/reference/contraction.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

/// A code times an f16 scale is exact in a float.
class WeightRows {
 public:
  explicit WeightRows(const ReferenceCall& call)
      : sizes(packed_product_of(call.graph, call.node)), weight_(call.inputs[sizes.weight]->all()) {
    if (sizes.is_quantised()) scales_ = call.inputs[sizes.weight + 1]->all();
  }

  void read(int64_t row, float* values) const {
    const auto widen = [depth = sizes.depth, values](auto stored) {
      with_widest_vectors([=](auto) {
        for (int64_t i = 0; i < depth; ++i) values[i] = stored[i];
      });
    };
    if (!sizes.is_quantised()) return widen(weight_.narrow + row * sizes.depth);
    with_widest_vectors([=, sizes = sizes, scales = scales_.narrow + row * (sizes.depth / sizes.group),
                         bytes = weight_.narrow.bytes + row * sizes.row_bytes()](auto) {
      for (int64_t first = 0, group = 0, end_of_group = sizes.group; first < sizes.depth; first += kQuantisedBlock) {
        if (first == end_of_group) end_of_group = (++group + 1) * sizes.group;
        widen_block(bytes + first * sizes.bits / 8, sizes.bits, scales[group], values + first);
      }
    });
  }

  const PackedProduct sizes;

 private:
  static void widen_block(const uint8_t* __restrict bytes, int bits, float scale, float* __restrict values) {
    if (bits == 8) {
#pragma omp simd
      for (int i = 0; i < kQuantisedBlock; ++i) values[i] = scale * static_cast<int8_t>(bytes[i]);
      return;
    }
#pragma omp simd
    for (int i = 0; i < kQuantisedBlock / 2; ++i) {
      values[2 * i] = scale * ((bytes[i] & 15) - 8);
      values[2 * i + 1] = scale * ((bytes[i] >> 4) - 8);
    }
  }

  Values weight_, scales_;
};

/// What both of a product's references share.
struct PackedOperands {
  explicit PackedOperands(const ReferenceCall& call)
      : weight(call), x(sizes.rows * sizes.depth), relative_error(call.precision.of_sum(sizes.depth)) {
    const Values first = call.inputs[0]->all();
    const Values codes = sizes.is_quantised() ? call.inputs[1]->all() : Values();
    in_parallel(std::ssize(x), x.size(), [&](int64_t index, int64_t end) {
      for (; index < end; ++index)
        x[index] = sizes.is_quantised() ? first[index / kQuantisedBlock] * codes[index] : first[index];
    });
    if (sizes.bias) bias = call.inputs[*sizes.bias]->all();
  }

  Estimate estimate(int64_t feature, double sum, double squares) const {
    const double term = sizes.bias ? bias[feature] : 0;
    if (!std::isfinite(sum + term)) return {sum + term, 0};
    return {sum + term, relative_error * (std::fabs(sum + term) + 2 * std::sqrt(squares + term * term))};
  }

  WeightRows weight;
  const PackedProduct& sizes = weight.sizes;
  std::vector<float> x;
  Values bias;
  double relative_error;
};

Evaluator exact_packed_product(const std::shared_ptr<const PackedOperands>& operands) {
  return element_by_element([operands, room = std::vector<float>(operands->sizes.depth)](int, int64_t index) mutable {
    const auto [row, feature] = std::div(index, operands->sizes.features);
    operands->weight.read(feature, room.data());
    const auto [sum, squares] =
        with_widest_vectors([w = room.data(), depth = std::ssize(room), x = &operands->x[row * room.size()]](auto) {
          double of_terms = 0, of_squares = 0;
#pragma omp simd reduction(+ : of_terms, of_squares)
          for (int64_t i = 0; i < depth; ++i) {
            const double term = static_cast<double>(x[i]) * w[i];
            of_terms += term;
            of_squares += term * term;
          }
          return std::pair(of_terms, of_squares);
        });
    return operands->estimate(feature, sum, squares);
  });
}

/// All elements in f32. Only some terms count towards an error, so what passes this would pass in float64.
Evaluator screened_packed_product(const std::shared_ptr<const PackedOperands>& operands) {
  constexpr int64_t kWidened = 1 << 22;  // elements of the weight at a time
  const int64_t rows = operands->sizes.rows, features = operands->sizes.features, depth = operands->sizes.depth;
  const int64_t most = std::min(features, std::max<int64_t>(kWidened / depth, 256 * team_size()));
  std::vector<float> sums(rows * features), squares(sums.size()), widened(most * depth);
  for (int64_t first = 0; first < features; first += most) {
    const int64_t count = std::min(most, features - first);
    in_parallel(count, count * depth, [&](int64_t feature, int64_t end) {
      for (; feature < end; ++feature) operands->weight.read(first + feature, &widened[feature * depth]);
    });
    const Contraction part{.rows = {{.size = rows, .a = depth, .c = features}},
                           .columns = {{.size = count, .b = depth, .c = 1}},
                           .depth = {{.size = depth, .a = 1, .b = 1}}};
    contract(part, {.floats = operands->x.data()}, {.floats = widened.data()}, &sums[first], &squares[first]);
  }
  return element_by_element([operands, sums = std::move(sums), squares = std::move(squares)](int, int64_t index) {
    return operands->estimate(index % operands->sizes.features, sums[index],
                              squares[index] <= FLT_MAX ? squares[index] : 0);
  });
}

}  // namespace

Evaluator quantise_reference(const ReferenceCall& call) {
  constexpr double kNearTie = 0.5 - 1e-4;  // either neighbour is right, since a kernel divides in f32
  const Values x = call.inputs[0]->all();
  std::vector<double> scales(element_count(call.output_shape(0)));
  for (int64_t block = 0; block < std::ssize(scales); ++block) {
    double largest = 0, not_a_number = 0;
    for (int64_t index = block * kQuantisedBlock; index < (block + 1) * kQuantisedBlock; ++index) {
      largest = std::max(largest, std::fabs(x[index]));
      not_a_number += x[index] - x[index];  // NOLINT(misc-redundant-expression)
    }
    scales[block] = not_a_number + (largest < kLeastQuantised ? 0 : largest / 127);
  }
  return element_by_element([x, scales, rounding = call.precision.rounding](int output, int64_t index) -> Estimate {
    if (output == 0) return {scales[index], scales[index] > 0 ? rounding * scales[index] : 0};
    const double scale = scales[index / kQuantisedBlock];
    if (!(scale > 0)) return {};
    const double code = std::nearbyint(x[index] / scale);
    return {code, std::fabs(x[index] / scale - code) > kNearTie ? 1.0 : 0.0};
  });
}

Evaluator packed_linear_reference(const ReferenceCall& call) {
  constexpr int64_t kFewRows = 4;  // float64 is then no slower than the screen
  const auto operands = std::make_shared<const PackedOperands>(call);
  return call.screening && operands->sizes.rows > kFewRows ? screened_packed_product(operands)
                                                           : exact_packed_product(operands);
}

Evaluator packed_embedding_reference(const ReferenceCall& call) {
  const WeightRows table(call);
  const Values ids = call.inputs[0]->all();
  std::vector<float> rows(table.sizes.rows * table.sizes.depth);
  for (int64_t place = 0; place < table.sizes.rows; ++place) {
    if (ids[place] < 0 || ids[place] >= table.sizes.features)
      throw Error("the token {} is not among the vocabulary's {}", ids[place], table.sizes.features);
    table.read(static_cast<int64_t>(ids[place]), &rows[place * table.sizes.depth]);
  }
  return element_by_element([rows = std::move(rows), rounding = call.precision.rounding](int, int64_t index) {
    return Estimate{rows[index], rounding * std::fabs(rows[index])};
  });
}

}  // namespace tbench::ops
