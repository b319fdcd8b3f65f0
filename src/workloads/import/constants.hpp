#pragma once

// Constants: making them, and working out the values of terms that need no input.

#include "workloads/import/term.hpp"

namespace tbench::onnx {

/// `element` takes a row-major index, and is called only when the values are needed.
Term* table(Terms& terms, DType dtype, Shape shape, std::function<double(int64_t)> element);
Term* filled(Terms& terms, DType dtype, const Shape& shape, double value);
Term* index_list(Terms& terms, const Shape& values);
/// 0, 1, 2 and so on along `axis` of `shape`, with 1 as the size of each other axis.
Term* positions_along(Terms& terms, const Shape& shape, int64_t axis);

/// Of a term that is known and has elements.
HostTensor evaluated(Term* term);

/// Where larger integers are cut off: past any size, and the sum of three still fits.
constexpr int64_t kEndless = int64_t{1} << 61;

/// Throws a UsageError that names the input if only running would tell.
void require_known(Term* term);
/// For what decides a shape, and so must be known.
std::vector<double> numbers_of(Term* term);
Shape integers_of(Term* term);
double number_of(Term* term);
int64_t integer_of(Term* term);

/// The one value of a constant that is a single number, or a broadcast of one.
std::optional<double> uniform_value(Term* term);

}  // namespace tbench::onnx
