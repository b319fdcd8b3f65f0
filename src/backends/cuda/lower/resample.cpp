// pad, interpolate and their gradients: a thread for each output, which walks its taps in tables.
#include "backends/cuda/lower/rules.hpp"
#include "graph/resampling.hpp"

namespace tbench::cuda {
namespace {

/// A constant with `cell(item)` for each of `items`, as a pointer of `kernel`.
std::string table_of(Lowering& lowering, Kernel& kernel, DType dtype, const auto& items, const auto& cell) {
  HostTensor table(dtype, {std::max<int64_t>(std::ssize(items), 1)});
  table.set(0, 0);
  for (size_t index = 0; index < items.size(); ++index) table.set(index, std::invoke(cell, items[index]));
  return kernel.elements(lowering.constant(dtype, table.shape(), {1}, [table](const SourceValues&) { return table; }),
                         false);
}

}  // namespace

bool generate_resample(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Resampling resampling = resampling_of(lowering.graph, node);
  const bool selects = resampling.only_selects();
  const View x = lowering.input(node, 0);
  const View y = lowering.output(node);
  Kernel kernel{.label = node.op->name};
  std::string positions, loops, offset = "0", weight = "1.F";
  for (size_t axis = 0; axis < y.shape.size(); ++axis) {
    const AxisMap& map = resampling.axes[axis];
    positions += fmt::format("const Index at{} = item / {} % {};\n", axis, y.strides[axis], y.shape[axis]);
    if (map.is_identity()) {
      offset += fmt::format(" + at{} * {}", axis, x.strides[axis]);
      continue;
    }
    loops += fmt::format("for (int tap{0} = {1}[at{0}]; tap{0} < {1}[at{0} + 1]; ++tap{0})\n", axis,
                         table_of(lowering, kernel, DType::i32, map.starts, std::identity()));
    offset += fmt::format(" + Index({}[tap{}]) * {}", table_of(lowering, kernel, DType::i32, map.taps, &Tap::from),
                          axis, x.strides[axis]);
    if (!selects)
      weight += fmt::format(" * {}[tap{}]", table_of(lowering, kernel, DType::f32, map.taps, &Tap::weight), axis);
  }
  const std::string_view type = name_of(y.dtype);
  const std::string source = fmt::format("{}[{}]", kernel.elements(x, false), offset);
  const std::string target = kernel.elements(y, true) + "[item]";
  const std::string fill = is_float(y.dtype) ? fmt::format("narrow<{}>({})", type, literal(resampling.fill))
                                             : integer_literal(resampling.fill);
  kernel.run_for_each(
      element_count(y.shape), extent_of(x),
      positions + (selects
                       ? fmt::format("{} value = {};\n{}value = {};\n{} = value;\n", type, fill, loops, source, target)
                       : fmt::format("float sum = 0.F;\n{}sum += {} * widen({});\n{} = narrow<{}>(sum);\n", loops,
                                     weight, source, target, type)));
  lowering.launch(kernel);
  return true;
}

}  // namespace tbench::cuda
