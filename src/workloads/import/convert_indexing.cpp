// Slices, pads, and the ops that pick or place elements by their indices.
#include <algorithm>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

TermList convert_slice(Call& call) {
  Term* x = call[0];
  const Shape starts = call.integers_or_input("starts", 1).value();
  const Shape ends = call.integers_or_input("ends", 2).value();
  const Shape axes =
      axes_among(x->rank(), call.integers_or_input("axes", 3).value_or(axis_range(0, std::ssize(starts))));
  const Shape steps = call.has(4) ? integers_of(call[4]) : Shape(starts.size(), 1);
  for (size_t place = 0; place < starts.size(); ++place) {
    const int64_t size = x->shape[axes.at(place)];
    const int64_t step = steps.at(place);
    if (step == 0) throw UsageError("its step is 0");
    const auto position = [&](int64_t written, int64_t least) {
      return std::min(std::max(written < 0 ? written + size : written, least), step < 0 ? size - 1 : size);
    };
    const int64_t start = position(starts[place], 0);
    const int64_t end = position(ends.at(place), step < 0 ? -1 : 0);
    const int64_t distance = step < 0 ? start - end : end - start;
    x = slice(x, axes[place], start, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0, step);
  }
  return {x};
}

/// For what the `pad` op lacks: wrapping around, and reflecting more than once.
Term* padded_by_table(Term* x, int64_t axis, int64_t before, int64_t after, bool reflects) {
  const int64_t size = x->shape[axis];
  const int64_t period = std::max<int64_t>(reflects ? 2 * size - 2 : size, 1);
  return take(x, axis, table(*x->all, DType::i64, {before + size + after}, [=](int64_t position) -> double {
                const int64_t turn = ((position - before) % period + period) % period;
                return turn < size ? turn : period - turn;
              }));
}

TermList convert_pad(Call& call) {
  Term* x = call[0];
  const std::string mode = call.text("mode", "constant");
  const Shape pads = call.integers_or_input("pads", 1).value();
  const Shape axes = call.has(3) ? axes_among(x->rank(), integers_of(call[3])) : axis_range(0, x->rank());
  const double value = call.has(2) && call[2]->elements() > 0 ? number_of(call[2]) : call.number("value", 0);
  if (pads.size() != 2 * axes.size()) throw UsageError("it needs two sizes for each axis");
  if (mode != "constant" && mode != "edge" && mode != "reflect" && mode != "wrap")
    throw UsageError("it has the mode '{}'", mode);
  Shape before(x->rank());
  Shape after(x->rank());
  for (size_t place = 0; place < axes.size(); ++place) {
    const int64_t axis = axes[place];
    const int64_t at_start = pads[place];
    const int64_t at_end = pads[place + axes.size()];
    const int64_t cut = std::min<int64_t>(at_start, 0);
    x = slice(x, axis, -cut, x->shape[axis] + cut + std::min<int64_t>(at_end, 0));
    before[axis] = std::max<int64_t>(at_start, 0);
    after[axis] = std::max<int64_t>(at_end, 0);
    if (mode == "wrap" || (mode == "reflect" && std::max(at_start, at_end) >= x->shape[axis]))
      x = padded_by_table(x, axis, std::exchange(before[axis], 0), std::exchange(after[axis], 0), mode == "reflect");
  }
  return {pad(x, before, after, mode == "edge" ? "replicate" : mode, value)};
}

/// A negative index counts from the end.
Term* from_start(Term* indices, int64_t size) {
  if (indices->dtype != DType::i32) indices = cast(indices, DType::i64);
  return compute("where(a < 0, a + b, a)", {indices, static_cast<double>(size)});
}

TermList convert_gather(Call& call) {
  const int64_t axis = call.axis(0);
  return {take(call[0], axis, from_start(call[1], call[0]->shape[axis]))};
}

/// The row-major index in `shape` that goes with each of `indices`, which are along `axis`.
Term* flat_elements(const Shape& shape, Term* indices, int64_t axis) {
  if (indices->rank() != std::ssize(shape)) throw UsageError("its indices need as many axes as its data");
  const Shape strides = row_major_strides(shape);
  Term* others = filled(*indices->all, DType::i64, {}, 0);
  for (int64_t other = 0; other < indices->rank(); ++other) {
    if (other == axis) continue;
    others = compute("a + b * c", {others, positions_along(*indices->all, indices->shape, other),
                                   static_cast<double>(strides[other])});
  }
  return compute("a + b * c",
                 {others, from_start(cast(indices, DType::i64), shape[axis]), static_cast<double>(strides[axis])});
}

TermList convert_gather_elements(Call& call) {
  return {take(reshape(call[0], {call[0]->elements()}), 0, flat_elements(call[0]->shape, call[1], call.axis(0)))};
}

/// `x` with its first axes merged into rows, and the row for each tuple on the last axis of `indices`.
std::pair<Term*, Term*> flat_rows(Term* x, Term* indices, int64_t batch_axes) {
  const int64_t last = indices->rank() - 1;
  if (batch_axes < 0 || batch_axes > last || batch_axes + indices->shape[last] > x->rank())
    throw UsageError("its indices do not fit its data");
  const int64_t merged = batch_axes + indices->shape[last];
  const Shape tuples = sizes_between(indices->shape, 0, last);
  Term* row = filled(*x->all, DType::i64, tuples, 0);
  for (int64_t axis = 0; axis < merged; ++axis) {
    Term* const position =
        axis < batch_axes ? positions_along(*x->all, tuples, axis)
                          : from_start(reshape(slice(indices, last, axis - batch_axes, 1), tuples), x->shape[axis]);
    row = compute("a * b + c", {row, static_cast<double>(x->shape[axis]), position});
  }
  const Shape rows{element_count(sizes_between(x->shape, 0, merged))};
  return {reshape(x, joined(rows, sizes_between(x->shape, merged, x->rank()))), row};
}

TermList convert_gather_nd(Call& call) {
  const auto [rows, row] = flat_rows(call[0], call[1], call.integer("batch_dims", 0));
  return {take(rows, 0, row)};
}

/// With known places, each row of the result is simply one of `rows` or of `updates`.
TermList scattered(Call& call, Term* rows, Term* places) {
  if (const std::string reduction = call.text("reduction", "none"); reduction != "none")
    throw UsageError("tbench does not take `reduction: {}`", reduction);
  require_known(places);
  const int64_t count = rows->shape[0];
  const auto sources = [=] {
    HostTensor all(DType::i64, {count});
    for (int64_t row = 0; row < count; ++row) all.set(row, static_cast<double>(row));
    const HostTensor targets = places->elements() > 0 ? evaluated(places) : HostTensor();
    for (int64_t update = 0; update < targets.elements(); ++update) {
      if (targets[update] < 0 || targets[update] >= count)
        throw UsageError("an index of {} is out of range", places->name);
      const auto target = static_cast<int64_t>(targets[update]);
      all.set(target, count + update);
    }
    return all;
  };
  Term* const updates = reshape(call[2], joined({places->elements()}, sizes_between(rows->shape, 1, rows->rank())));
  Term* const picks = call.terms.add({.op = "stored", .shape = {count}, .dtype = DType::i64, .read = sources});
  return {reshape(take(concat({rows, updates}, 0), 0, picks), call[0]->shape)};
}

TermList convert_scatter_nd(Call& call) {
  const auto [rows, row] = flat_rows(call[0], call[1], 0);
  return scattered(call, rows, row);
}

TermList convert_scatter_elements(Call& call) {
  return scattered(call, reshape(call[0], {call[0]->elements()}), flat_elements(call[0]->shape, call[1], call.axis(0)));
}

TermList convert_trilu(Call& call) {
  const Shape matrix = sizes_between(call[0]->shape, call[0]->rank() - 2, call[0]->rank());
  Term* const kept = compute(call.integer("upper", 1) != 0 ? "a - b >= c" : "a - b <= c",
                             {positions_along(call.terms, matrix, 1), positions_along(call.terms, matrix, 0),
                              call.has(1) ? TermOrNumber(call[1]) : 0.0});
  return {compute("where(a, b, 0)", {kept, call[0]})};
}

/// PyTorch's older exporter writes `arange` with it.
TermList convert_non_zero(Call& call) {
  const std::vector<double> values = numbers_of(call[0]);
  const Shape shape = stored_shape(call[0]->shape);
  const Shape strides = row_major_strides(shape);
  Shape places;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (int64_t index = 0; index < std::ssize(values); ++index) {
      if (values[index] != 0) places.push_back(index / strides[axis] % shape[axis]);
    }
  }
  return {reshape(index_list(call.terms, places), {std::ssize(shape), std::ssize(places) / std::ssize(shape)})};
}

}  // namespace

Converters indexing_converters() {
  return {{"Gather", convert_gather},
          {"GatherElements", convert_gather_elements},
          {"GatherND", convert_gather_nd},
          {"NonZero", convert_non_zero},
          {"Pad", convert_pad},
          {"Scatter", convert_scatter_elements},
          {"ScatterElements", convert_scatter_elements},
          {"ScatterND", convert_scatter_nd},
          {"Slice", convert_slice},
          {"Trilu", convert_trilu}};
}

}  // namespace tbench::onnx
