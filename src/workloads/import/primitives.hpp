#pragma once

// tbench's ops on terms. Each takes scalars and empty tensors, leaves out what changes nothing, and throws a UsageError
// where its operands don't fit. Axes count from 0.

#include <string_view>
#include <variant>

#include "workloads/import/term.hpp"

namespace tbench::onnx {

/// `sizes[axis]` for each of `axes`.
Shape picked(const Shape& sizes, const Shape& axes);
/// From `first` up to `end`.
Shape axis_range(int64_t first, int64_t end);
/// The axes from `first` up to `end` of a shape.
Shape sizes_between(const Shape& shape, int64_t first, int64_t end);
Shape joined(Shape first, const Shape& second);
Shape broadcast_together(const Shape& one, const Shape& other);

/// Any op, with the shape that the op itself infers.
Term* inferred(std::string_view op, const TermList& inputs, const Params& keys);

Term* reshape(Term* x, const Shape& to);
Term* permute(Term* x, const Shape& axes);
Term* move_axis(Term* x, int64_t from, int64_t to);
/// Of the last two axes.
Term* transposed(Term* x);
Term* broadcast(Term* x, const Shape& to);
Term* concat(TermList parts, int64_t axis);
/// `length` positions from `start` on. `step` may be negative.
Term* slice(Term* x, int64_t axis, int64_t start, int64_t length, int64_t step = 1);
/// With a size for each axis; a negative one cuts.
Term* pad(Term* x, const Shape& before, const Shape& after, std::string_view mode = "constant", double value = 0);
/// x's positions along `axis` that `indices` name, none of which is negative. Their axes take its place.
Term* take(Term* x, int64_t axis, Term* indices);

/// A number takes the dtype of the terms beside it.
using TermOrNumber = std::variant<Term*, double>;
Term* compute(Function function, const std::vector<TermOrNumber>& operands);
/// A formula over `a` to `d`.
Term* compute(std::string_view formula, const std::vector<TermOrNumber>& operands);
Term* cast(Term* x, DType to);

enum class Fold { sum, mean, product, max, min };
/// The axes stay, with the size 1.
Term* reduce(Fold fold, Term* x, const Shape& axes);

/// As NumPy's.
Term* matmul(Term* a, Term* b);
/// `layernorm` or `rmsnorm` over neighbouring `axes`, with a scale of 1 and no shift.
Term* normalise(std::string_view op, Term* x, const Shape& axes, double epsilon);
/// The same for `groupnorm`.
Term* normalise_groups(Term* x, int64_t groups, double epsilon);

}  // namespace tbench::onnx
