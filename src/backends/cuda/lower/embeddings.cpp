// embedding, its gradient, and rope.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// A thread for each element of `rows`, which has a row for each index. `statement` finds the table's element that
/// goes with it in `cell`. An index that is no row of the table counts as the nearest, and the check reports it.
void for_each_lookup(Lowering& lowering, const Node& node, Kernel& kernel, const View& rows, const Shape& table,
                     const std::string& statement) {
  const View ids = lowering.row_major(lowering.input(node, 0), {rows.shape[0]});
  kernel.run_for_each(
      element_count(rows.shape), element_count(table),
      fmt::format("const Index cell = Index(clampi({0}[item / {2}], 0, {1} - 1)) * {2} + item % {2};\n{3}\n",
                  kernel.elements(ids, false), table[0], table[1], statement));
  lowering.launch(kernel);
}

/// One member of each pair that rope turns.
View members_of(const View& view, const Rotation& rotation, int member) {
  const int64_t last = std::ssize(view.shape) - 1;
  const int64_t pairs = rotation.head_dim / 2;
  View members = sliced(view, last, rotation.interleaved ? member : member * pairs, pairs);
  if (rotation.interleaved) members.strides[last] *= 2;
  return members;
}

}  // namespace

bool generate_embedding(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Shape& shape = lowering.graph.input(node, 1).shape;
  const View table = lowering.row_major(lowering.input(node, 1), shape);
  const View y = lowering.row_major_output(lowering.output(node), {lowering.graph.input(node, 0).elements(), shape[1]});
  Kernel kernel{.label = node.op->name};
  const std::string target = kernel.elements(y, true);
  for_each_lookup(lowering, node, kernel, y, shape,
                  fmt::format("{}[item] = {}[cell];", target, kernel.elements(table, false)));
  return true;
}

// The sums are taken in f32, so that a half type is rounded only once.
bool generate_embedding_backward(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View dtable = lowering.output(node);
  const Shape& shape = dtable.shape;
  const View sums = is_stored_as_float(dtable.dtype) ? dtable : lowering.scratch(DType::f32, shape);
  const View dy = lowering.row_major(lowering.input(node, 1), {lowering.graph.input(node, 0).elements(), shape[1]});
  lowering.compute({"clear", shape, shape, {}, {{.elements = {{"zero", "0.F", sums}}}}, true});
  Kernel kernel{.label = node.op->name};
  const std::string target = kernel.elements(sums, true);
  for_each_lookup(lowering, node, kernel, dy, shape,
                  fmt::format("atomicAdd({} + cell, widen({}[item]));", target, kernel.elements(dy, false)));
  if (sums.buffer != dtable.buffer) lowering.copy(sums, dtable);
  return true;
}

bool generate_rope(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Rotation rotation = rotation_of(lowering.graph, node);
  const View x = lowering.input(node, 0);
  const View y = lowering.output(node);
  const Shape shape = members_of(x, rotation, 0).shape;
  const auto table = [&](size_t input) {
    const View view = lowering.input(node, input);
    return reshaped(view, with_rank(view.shape, shape.size())).value();
  };
  lowering.compute({node.op->name,
                    shape,
                    shape,
                    {{"first", members_of(x, rotation, 0)},
                     {"second", members_of(x, rotation, 1)},
                     {"cosine", table(1)},
                     {"sine", table(2)}},
                    {{.elements = {{"turn", rotation.inverse ? "-sine" : "sine"},
                                   {"new_first", "first * cosine - second * turn", members_of(y, rotation, 0)},
                                   {"new_second", "first * turn + second * cosine", members_of(y, rotation, 1)}}}}});
  return true;
}

}  // namespace tbench::cuda
