// Constants, arithmetic on shapes, the reshapes, and sequences of tensors.
#include <algorithm>
#include <cmath>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

TermList convert_constant(Call& call) {
  if (call.has("value")) return {stored_term(call.terms, call.get<StoredTensor>("value"))};
  if (call.has("value_float")) return {filled(call.terms, DType::f32, {}, call.get<double>("value_float"))};
  if (call.has("value_int")) return {reshape(index_list(call.terms, {call.get<int64_t>("value_int")}), {})};
  if (call.has("value_ints")) return {index_list(call.terms, call.get<Shape>("value_ints"))};
  if (!call.has("value_floats")) throw UsageError("it holds text or a sparse tensor");
  const auto values = call.get<std::vector<double>>("value_floats");
  return {table(call.terms, DType::f32, {std::ssize(values)}, [=](int64_t index) { return values[index]; })};
}

TermList convert_constant_of_shape(Call& call) {
  Term* const value = call.has("value") ? stored_term(call.terms, call.get<StoredTensor>("value"))
                                        : filled(call.terms, DType::f32, {}, 0);
  return {broadcast(reshape(value, {}), integers_of(call[0]))};
}

TermList convert_range(Call& call) {
  call.ignore({"stash_type"});
  const double start = number_of(call[0]);
  const double step = number_of(call[2]);
  const double count = std::max(std::ceil((number_of(call[1]) - start) / step), 0.0);
  if (!(count < 0x1p53)) throw UsageError("it never ends");
  return {
      table(call.terms, call[0]->dtype, {static_cast<int64_t>(count)}, [=](int64_t i) { return start + i * step; })};
}

TermList convert_shape(Call& call) {
  const int64_t rank = call[0]->rank();
  const auto place = [&](std::string_view attribute, int64_t otherwise) {
    const int64_t written = call.integer(attribute, otherwise);
    return std::clamp<int64_t>(written < 0 ? written + rank : written, 0, rank);
  };
  return {index_list(call.terms, sizes_between(call[0]->shape, place("start", 0), place("end", rank)))};
}

TermList convert_reshape(Call& call) {
  Shape to = integers_of(call[1]);
  const bool keeps_zeros = call.integer("allowzero", 0) != 0;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == 0 && !keeps_zeros) to[axis] = call[0]->shape.at(axis);
  }
  if (const auto free = std::ranges::find(to, -1); free != to.end()) {
    *free = 1;
    *free = call[0]->elements() / std::max<int64_t>(element_count(to), 1);
  }
  return {reshape(call[0], to)};
}

TermList convert_flatten(Call& call) {
  const Shape& shape = call[0]->shape;
  const int64_t rank = call[0]->rank();
  const int64_t axis = call.integer("axis", 1) == rank ? rank : call.axis(1);
  return {reshape(call[0],
                  {element_count(sizes_between(shape, 0, axis)), element_count(sizes_between(shape, axis, rank))})};
}

TermList convert_squeeze(Call& call) {
  const Shape axes = axes_among(call[0]->rank(), call.integers_or_input("axes", 1).value_or(Shape{}));
  Shape to;
  for (int64_t axis = 0; axis < call[0]->rank(); ++axis) {
    const int64_t size = call[0]->shape[axis];
    if (axes.empty() ? size != 1 : std::ranges::count(axes, axis) == 0) to.push_back(size);
  }
  return {reshape(call[0], to)};
}

Term* with_new_axes(Term* x, const Shape& written) {
  Shape axes = axes_among(x->rank() + std::ssize(written), written);
  std::ranges::sort(axes);
  Shape to = x->shape;
  for (const int64_t axis : axes) to.insert(to.begin() + axis, 1);
  return reshape(x, to);
}

TermList convert_transpose(Call& call) {
  Shape reversed = axis_range(0, call[0]->rank());
  std::ranges::reverse(reversed);
  return {permute(call[0], call.integers("perm", reversed))};
}

TermList convert_tile(Call& call) {
  const Shape repeats = integers_of(call[1]);
  Term* x = call[0];
  if (std::ssize(repeats) != x->rank()) throw UsageError("it needs a count for each axis");
  for (int64_t axis = 0; axis < x->rank(); ++axis) {
    Shape apart = x->shape;
    apart.insert(apart.begin() + axis, repeats[axis]);
    Shape whole = x->shape;
    whole[axis] = element_count(Shape{whole[axis], repeats[axis]});
    x = x->shape[axis] == 1 ? broadcast(x, whole) : reshape(broadcast(with_new_axes(x, {axis}), apart), whole);
  }
  return {x};
}

TermList convert_blocks(Call& call) {
  const Shape& x = call[0]->shape;
  const auto block = call.get<int64_t>("blocksize");
  if (x.size() != 4 || block < 1 || block > 1 << 16) throw UsageError("it needs an image, and a size of block");
  const int64_t area = block * block;
  if (call.operation.type == "SpaceToDepth") {
    Term* const blocks = reshape(call[0], {x[0], x[1], x[2] / block, block, x[3] / block, block});
    return {reshape(permute(blocks, {0, 3, 5, 1, 2, 4}), {x[0], x[1] * area, x[2] / block, x[3] / block})};
  }
  Term* const blocks =
      call.text("mode", "DCR") == "DCR"
          ? permute(reshape(call[0], {x[0], block, block, x[1] / area, x[2], x[3]}), {0, 3, 4, 1, 5, 2})
          : permute(reshape(call[0], {x[0], x[1] / area, block, block, x[2], x[3]}), {0, 1, 4, 2, 5, 3});
  return {reshape(blocks, {x[0], x[1] / area, x[2] * block, x[3] * block})};
}

TermList split_into(Term* x, int64_t axis, const Shape& lengths) {
  TermList parts;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > x->shape[axis]) break;
    parts.push_back(slice(x, axis, std::exchange(start, start + length), length));
  }
  if (start != x->shape[axis] || parts.size() != lengths.size())
    throw UsageError("its parts do not add up to {}", x->shape[axis]);
  return parts;
}

/// The last ones are shorter.
Shape even_lengths(int64_t size, int64_t length, int64_t count) {
  if (count > 1 << 16) throw UsageError("it has {} parts", count);
  Shape lengths;
  for (int64_t part = 0; part < count; ++part) lengths.push_back(std::clamp<int64_t>(size - part * length, 0, length));
  return lengths;
}

TermList convert_split(Call& call) {
  call.ignore({"num_outputs"});
  const int64_t axis = call.axis(0);
  const int64_t size = call[0]->shape[axis];
  const int64_t count = std::max<int64_t>(std::ssize(call.operation.outputs), 1);
  const std::optional<Shape> lengths = call.integers_or_input("split", 1);
  return split_into(call[0], axis, lengths ? *lengths : even_lengths(size, (size + count - 1) / count, count));
}

TermList sequence_of(Call& call, TermList members) { return {call.terms.add({"sequence", std::move(members)})}; }

TermList convert_split_to_sequence(Call& call) {
  const int64_t axis = call.axis(0);
  const bool drops_axis = call.integer("keepdims", 1) == 0 && !call.has(1);
  if (call.has(1) && call[1]->rank() > 0) return sequence_of(call, split_into(call[0], axis, integers_of(call[1])));
  const int64_t size = call[0]->shape[axis];
  const int64_t length = call.has(1) ? integer_of(call[1]) : 1;
  if (length < 1) throw UsageError("its parts have the length {}", length);
  TermList parts = split_into(call[0], axis, even_lengths(size, length, (size + length - 1) / length));
  const Shape without =
      joined(sizes_between(call[0]->shape, 0, axis), sizes_between(call[0]->shape, axis + 1, call[0]->rank()));
  for (Term*& part : parts) part = drops_axis ? reshape(part, without) : part;
  return sequence_of(call, parts);
}

TermList convert_sequence_at(Call& call) {
  const TermList members = call.sequence(0);
  return {members[axis_among(std::ssize(members), integer_of(call[1]))]};
}

TermList convert_concat(Call& call) {
  TermList parts = call.operation.type == "Concat" ? call.tensors() : call.sequence(0);
  const auto axis = call.get<int64_t>("axis");
  if (call.integer("new_axis", 0) != 0) {
    for (Term*& part : parts) part = with_new_axes(part, {axis});
  }
  if (parts.empty()) throw UsageError("it has nothing to join");
  return {concat(parts, axis_among(std::ranges::max(parts, {}, &Term::elements)->rank(), axis))};
}

}  // namespace

Converters shape_converters() {
  return {
      {"Concat", convert_concat},
      {"ConcatFromSequence", convert_concat},
      {"Constant", convert_constant},
      {"ConstantOfShape", convert_constant_of_shape},
      {"DepthToSpace", convert_blocks},
      {"Expand",
       [](Call& call) {
         return TermList{broadcast(call[0], broadcast_together(call[0]->shape, integers_of(call[1])))};
       }},
      {"Flatten", convert_flatten},
      {"Range", convert_range},
      {"Reshape", convert_reshape},
      {"SequenceAt", convert_sequence_at},
      {"SequenceConstruct", [](Call& call) { return sequence_of(call, call.tensors()); }},
      {"Shape", convert_shape},
      {"Size", [](Call& call) { return TermList{reshape(index_list(call.terms, {call[0]->elements()}), {})}; }},
      {"SpaceToDepth", convert_blocks},
      {"Split", convert_split},
      {"SplitToSequence", convert_split_to_sequence},
      {"Squeeze", convert_squeeze},
      {"Tile", convert_tile},
      {"Transpose", convert_transpose},
      {"Unsqueeze",
       [](Call& call) { return TermList{with_new_axes(call[0], call.integers_or_input("axes", 1).value())}; }},
  };
}

}  // namespace tbench::onnx
