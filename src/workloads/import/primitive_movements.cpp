#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "workloads/import/constants.hpp"
#include "workloads/import/primitives.hpp"
#include "workloads/layers.hpp"

namespace tbench::onnx {
namespace {

Term* moved(std::string op, const TermList& inputs, Json keys, Shape shape) {
  return inputs[0]->all->add({std::move(op), inputs, Params(std::move(keys)), std::move(shape), inputs.back()->dtype});
}

/// The step between constant indices, if it is positive and always the same.
std::optional<int64_t> even_step(Term* indices, int64_t size) {
  if (!indices->is_constant() || indices->elements() > size || indices->elements() > 1 << 16) return std::nullopt;
  const Shape all = integers_of(indices);
  const int64_t step = all.size() > 1 ? all[1] - all[0] : 1;
  const auto is_uneven = [=](int64_t one, int64_t next) { return next - one != step; };
  const bool is_even = step > 0 && std::ranges::adjacent_find(all, is_uneven) == all.end();
  return is_even && all.front() >= 0 && all.back() < size ? std::optional(step) : std::nullopt;
}

}  // namespace

Shape picked(const Shape& sizes, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(sizes.at(axis));
  return result;
}

Shape axis_range(int64_t first, int64_t end) {
  Shape axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape sizes_between(const Shape& shape, int64_t first, int64_t end) { return picked(shape, axis_range(first, end)); }

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape broadcast_together(const Shape& one, const Shape& other) {
  const std::optional<Shape> both = broadcast_shape(one, other);
  if (!both) throw UsageError("the shapes {} and {} do not broadcast", shape_text(one), shape_text(other));
  return *both;
}

Term* inferred(std::string_view op, const TermList& inputs, const Params& keys) {
  Graph trial;
  std::vector<TensorId> operands;
  for (const Term* input : inputs) {
    if (input->elements() == 0 || input->rank() == 0) throw UsageError("an input is empty, or a scalar");
    operands.push_back(add_input(trial, "an input", input->shape, is_float(input->dtype) ? DType::f32 : input->dtype));
  }
  const TensorId result = apply(trial, "", op, operands, keys);
  return inputs[0]->all->add({std::string(op), inputs, keys, trial.tensors[result].shape, inputs[0]->dtype});
}

Term* reshape(Term* x, const Shape& to) {
  if (x->op == "reshape") x = x->inputs[0];
  if (x->shape == to) return x;
  if (element_count(to) != x->elements())
    throw UsageError("the {} elements of {} do not fill {}", x->elements(), shape_text(x->shape), shape_text(to));
  return moved("reshape", {x}, Json::object(), to);
}

Term* permute(Term* x, const Shape& axes) {
  if (!std::ranges::is_permutation(axes, axis_range(0, x->rank())))
    throw UsageError("its order of axes does not fit {}", shape_text(x->shape));
  if (x->op == "permute") return permute(x->inputs[0], picked(x->keys.integers("axes"), axes));
  Shape long_axes = axes;
  std::erase_if(long_axes, [&](int64_t axis) { return x->shape[axis] == 1; });
  if (std::ranges::is_sorted(long_axes)) return reshape(x, picked(x->shape, axes));
  return moved("permute", {x}, {{"axes", axes}}, picked(x->shape, axes));
}

Term* move_axis(Term* x, int64_t from, int64_t to) {
  Shape axes = joined(axis_range(0, from), axis_range(from + 1, x->rank()));
  axes.insert(axes.begin() + to, from);
  return permute(x, axes);
}

Term* transposed(Term* x) {
  if (x->rank() < 2) throw UsageError("it needs a matrix");
  return move_axis(x, x->rank() - 1, x->rank() - 2);
}

Term* broadcast(Term* x, const Shape& to) {
  if (broadcast_together(x->shape, to) != to)
    throw UsageError("{} does not broadcast to {}", shape_text(x->shape), shape_text(to));
  if (x->op == "broadcast") x = x->inputs[0];
  return x->elements() == element_count(to) ? reshape(x, to) : moved("broadcast", {x}, Json::object(), to);
}

Term* concat(TermList parts, int64_t axis) {
  Term* const first = parts.at(0);
  // PyTorch lets an empty tensor of any shape be joined to others.
  std::erase_if(parts, [](const Term* part) { return part->elements() == 0; });
  if (parts.size() <= 1) return parts.empty() ? first : parts[0];
  Shape shape = parts[0]->shape;
  int64_t length = 0;
  for (const Term* part : parts) {
    shape.at(axis) = part->shape.at(axis);
    if (part->shape != shape || part->dtype != parts[0]->dtype) throw UsageError("its inputs do not fit together");
    length = element_count(Shape{length + shape[axis]});
  }
  shape[axis] = length;
  return moved("concat", parts, {{"axis", axis}}, shape);
}

Term* slice(Term* x, int64_t axis, int64_t start, int64_t length, int64_t step) {
  Shape shape = x->shape;
  const int64_t size = std::exchange(shape.at(axis), length);
  if (length <= 1) step = 1;
  const int64_t last = start + (length - 1) * step;
  if (length > 0 && (std::min(start, last) < 0 || std::max(start, last) >= size))
    throw UsageError("it reaches past an axis of {}", size);
  if (length == size && step == 1) return x;
  if (step < 0)
    return take(x, axis, table(*x->all, DType::i64, {length}, [=](int64_t i) -> double { return start + i * step; }));
  return moved("slice", {x}, {{"axis", axis}, {"start", start}, {"end", last + 1}, {"step", step}}, shape);
}

Term* pad(Term* x, const Shape& before, const Shape& after, std::string_view mode, double value) {
  const Shape none(x->rank());
  if (before == none && after == none) return x;
  return inferred("pad", {x}, Params(Json{{"before", before}, {"after", after}, {"mode", mode}, {"value", value}}));
}

Term* take(Term* x, int64_t axis, Term* indices) {
  const Shape outer = sizes_between(x->shape, 0, axis);
  const Shape inner = sizes_between(x->shape, axis + 1, x->rank());
  const Shape shape = joined(joined(outer, indices->shape), inner);
  const int64_t rows = x->shape.at(axis);
  const int64_t count = indices->elements();
  if (element_count(shape) == 0) return filled(*x->all, x->dtype, shape, 0);
  if (rows == 0 || !is_integer(indices->dtype)) throw UsageError("it needs integers, and something to pick from");
  if (const auto step = even_step(indices, rows))
    return reshape(slice(x, axis, integers_of(indices)[0], count, *step), shape);

  const int64_t width = x->elements() / rows;
  const Shape places = stored_shape(indices->shape);
  Term* found = moved("embedding", {reshape(indices, places), reshape(move_axis(x, axis, 0), {rows, width})},
                      {{"vocabulary", rows}, {"features", width}}, joined(places, {width}));
  if (axis > 0) found = move_axis(reshape(found, {count, element_count(outer), element_count(inner)}), 0, 1);
  return reshape(found, shape);
}

}  // namespace tbench::onnx
