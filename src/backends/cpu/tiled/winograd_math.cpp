// A tile is A' [(G g G') * (B' d B)] A, as in Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks". The
// matrices evaluate and interpolate polynomials at a few points and at infinity.
#include "backends/cpu/tiled/winograd_math.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tiled/winograd_math.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/tiled/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tbench::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

struct Coefficients {
  int rows, columns;
  double at[6][6];

  constexpr Coefficients transposed() const {
    Coefficients other{columns, rows, {}};
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) other.at[column][row] = at[row][column];
    }
    return other;
  }
};

/// These lose a quarter of the accuracy that the usual 1 and 2 do.
constexpr double point_of(int tile, int index) {
  return tile == 2 ? std::array{0.0, 1.0, -1.0}[index] : std::array{0.0, 0.625, -0.625, 1.5, -1.5}[index];
}

/// B': each row is the polynomial that is 0 at all other points.
constexpr Coefficients for_inputs(int tile) {
  Coefficients matrix{tile + 2, tile + 2, {}};
  for (int row = 0; row < tile + 2; ++row) {
    double* polynomial = matrix.at[row];
    polynomial[0] = 1;
    for (int other = 0; other <= tile; ++other) {
      for (int power = tile + 1; other != row && power >= 0; --power)
        polynomial[power] = (power > 0 ? polynomial[power - 1] : 0) - point_of(tile, other) * polynomial[power];
    }
  }
  return matrix;
}

/// A, or with `divided` G: the powers of each point.
constexpr Coefficients powers_of_points(int tile, int powers, bool divided) {
  Coefficients matrix{tile + 2, powers, {}};
  for (int row = 0; row <= tile; ++row) {
    double value = 1;
    for (int other = 0; divided && other <= tile; ++other)
      value /= other == row ? 1 : point_of(tile, row) - point_of(tile, other);
    for (int power = 0; power < powers; ++power, value *= point_of(tile, row)) matrix.at[row][power] = value;
  }
  matrix.at[tile + 1][powers - 1] = 1;
  return matrix;
}

template <int tile>
struct Matrices {
  static constexpr Coefficients kFromInputs = for_inputs(tile);
  static constexpr Coefficients kFromFilter = powers_of_points(tile, 3, true);
  static constexpr Coefficients kFromOutputs = powers_of_points(tile, tile, false);
  static constexpr Coefficients kToOutputs = kFromOutputs.transposed();
  static constexpr Coefficients kToFilter = kFromFilter.transposed();
};

/// Once the loop is unrolled, the tests of the coefficients are gone.
template <const Coefficients& matrix>
HWY_INLINE Floats row_times(int row, const Floats (&x)[matrix.columns]) {
  Floats sum = splat(0);
  bool has_terms = false;
  EACH(column, matrix.columns) {
    const int last_first = matrix.columns - 1 - column;
    const auto factor = static_cast<float>(matrix.at[row][last_first]);
    if (factor == 0) continue;
    const Floats term = x[last_first];
    if (factor == 1) {
      sum = has_terms ? sum + term : term;
    } else {
      sum = has_terms ? hn::MulAdd(splat(factor), term, sum) : splat(factor) * term;
    }
    has_terms = true;
  }
  return sum;
}

template <const Coefficients& matrix, bool finishes = false>
void transform(const Patch& patch) {
  constexpr int kFrom = matrix.columns, kTo = matrix.rows;
  const Finish finish = finishes ? patch.finish : Finish();
  const int64_t from_ahead = patch.from_ahead, to_ahead = patch.to_ahead;
  cover_with_vectors(patch.channels, [&](int64_t channel) HWY_ATTR __attribute__((always_inline)) {
    Floats halfway[kTo][kFrom];
    HWY_UNROLL(1)
    for (int column = 0; column < kFrom; ++column) {
      Floats x[kFrom];
      EACH(row, kFrom) {
        const float* from = patch.from[row * kFrom + column] + channel;
        if (!finishes) __builtin_prefetch(from + from_ahead, 0, 2);
        x[row] = load(from);
      }
      EACH(row, kTo) halfway[row][column] = row_times<matrix>(row, x);
    }
    const Floats bias = finish.bias != nullptr ? load(finish.bias + channel) : splat(0);
    HWY_UNROLL(1)
    for (int row = 0; row < kTo; ++row) {
      Floats x[kFrom];
      EACH(column, kFrom) x[column] = halfway[row][column];
      EACH(column, kTo) {
        Floats y = row_times<matrix>(column, x);
        if constexpr (finishes) {
          y = within(y + bias + load(patch.addends[row * kTo + column] + channel), splat(finish.low),
                     splat(finish.high));
        }
        float* to = patch.to[row * kTo + column] + channel;
        if (finishes) __builtin_prefetch(to + to_ahead, 1, 2);
        store(y, to);
      }
    }
  });
}

template <class M>
constexpr WinogradMath kTransforms{transform<M::kFromInputs>, transform<M::kFromFilter>, transform<M::kToOutputs, true>,
                                   transform<M::kFromOutputs>, transform<M::kToFilter>};

const WinogradMath* winograd_table(int tile) {
  return tile == 2 ? &kTransforms<Matrices<2>> : &kTransforms<Matrices<4>>;
}

}  // namespace
}  // namespace tbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tbench::cpu {

HWY_EXPORT(winograd_table);

const WinogradMath& winograd_math(int tile) { return *HWY_DYNAMIC_DISPATCH(winograd_table)(tile); }

}  // namespace tbench::cpu
#endif
