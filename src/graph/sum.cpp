#include "graph/sum.hpp"

#include <algorithm>

namespace tbench {
namespace {

template <class T>
std::shared_ptr<T[]> transposed_copy(const T* from, int64_t count, int64_t rows, int64_t columns) {
  constexpr int64_t kTile = 16;
  std::shared_ptr<T[]> copy(new T[count * rows * columns]);
  for (T* to = copy.get(); count > 0; --count, from += rows * columns, to += rows * columns) {
    for (int64_t first = 0; first < rows; first += kTile) {
      const int64_t end = std::min(first + kTile, rows);
      for (int64_t column = 0; column < columns; ++column) {
        for (int64_t row = first; row < end; ++row) to[column * rows + row] = from[row * columns + column];
      }
    }
  }
  return copy;
}

}  // namespace

void Sum::add_products(const Values& a, int64_t a_first, const Values& b, int64_t b_first, int64_t count) {
  if (a.floats == nullptr || b.floats == nullptr || count < 8) {
    for (int64_t i = 0; i < count; ++i) add(a[a_first + i] * b[b_first + i]);
    return;
  }
  const float* left = a.floats + a_first;
  const float* right = b.floats + b_first;
  double sum = 0;
  double sum_of_squares = 0;
#pragma omp simd reduction(+ : sum, sum_of_squares)
  for (int64_t i = 0; i < count; ++i) {
    const double product = static_cast<double>(left[i]) * right[i];
    sum += product;
    sum_of_squares += product * product;
  }
  value += sum;
  squares += sum_of_squares;
  terms += count;
}

Values transposed(const Values& values, int64_t count, int64_t rows, int64_t columns) {
  if (rows == 1 || columns == 1) return values;
  if (values.floats != nullptr) {
    const auto copy = transposed_copy(values.floats, count, rows, columns);
    return {.floats = copy.get(), .owner = copy};
  }
  const auto copy = transposed_copy(values.doubles, count, rows, columns);
  return {.doubles = copy.get(), .owner = copy};
}

Sum sum_at(const Values& values, const AxisSplit& split, int64_t index) {
  Sum sum;
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    const int64_t first = (outer * split.length + index) * split.inner;
    for (int64_t i = 0; i < split.inner; ++i) sum.add(values[first + i]);
  }
  return sum;
}

}  // namespace tbench
