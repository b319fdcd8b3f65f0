#include <algorithm>

#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/simd/elementwise.hpp"
#include "backends/cpu/simd/targets.hpp"

namespace tbench::cpu {
namespace {

/// The layout that all operands will share: that of the tensor which would be dearest or impossible to reorder.
Desc common_layout(const Lowering& lowering, const Border& border, const Program& program) {
  for (const TensorId output : border.outputs) {
    const TensorId replaced = lowering.tensor(output).overwrites;
    if (replaced != kNone && lowering.tensor(replaced).role == Role::weight) return lowering.layout_of(replaced);
  }
  for (const TensorId output : border.outputs) {
    if (lowering.graph.is_output(output)) return lowering.outer_layout(output);
  }
  Desc layout = lowering.layout_of(border.inputs[0]);
  // oneDNN counts on padding being zero.
  const bool keeps_zeros = program.outputs.size() == 1 && evaluate(program, std::vector<double>(program.inputs)) == 0;
  return is_padded(layout) && !keeps_zeros ? lowering.outer_layout(border.inputs[0]) : layout;
}

/// Takes an input's memory where it can, which spares the cache a second array.
Buffer place_output(Lowering& lowering, TensorId output, const Desc& layout, const Border& border,
                    const std::vector<Buffer>& inputs, const std::vector<Buffer>& placed) {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Buffer& input = inputs[index];
    const bool is_free = lowering.may_overwrite(input) && input.layout == layout &&
                         std::ranges::count(placed, input.block, &Buffer::block) == 0;
    const TensorId replaced = lowering.tensor(output).overwrites;
    if (replaced != kNone ? replaced == border.inputs[index] : is_free && lowering.options.fuse) {
      return lowering.write_over(output, input, layout);
    }
  }
  return lowering.write(output, layout);
}

}  // namespace

std::string simd_name() { return "simd:" + simd::current_isa(); }

void lower_program(Lowering& lowering) {
  const Border border = lowering.border();
  simd::ElementwiseTask task{fused_program(lowering.graph, lowering.group(), border)};
  const Desc layout = common_layout(lowering, border, task.program);
  task.elements = element_count(layout.get_padded_dims());
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  for (const TensorId input : border.inputs) {
    inputs.push_back(lowering.read(input, layout_like(layout, lowering.tensor(input))));
    task.input_dtypes.push_back(inputs.back().dtype);
  }
  for (const TensorId output : border.outputs) {
    outputs.push_back(
        place_output(lowering, output, layout_like(layout, lowering.tensor(output)), border, inputs, outputs));
    task.output_dtypes.push_back(outputs.back().dtype);
  }

  const simd::ElementwiseKernel kernel =
      lowering.options.impl == "libm" ? simd::libm_kernel(task) : simd::vector_kernel(task);
  lowering.emit(kernel.name, [=](const Addresses& at) {
    const auto addresses_of = [&](const std::vector<Buffer>& buffers) {
      std::vector<void*> all(buffers.size());
      std::ranges::transform(buffers, all.begin(), [&](const Buffer& buffer) { return at.of(buffer); });
      return all;
    };
    return [run = kernel.run, from = addresses_of(inputs), to = addresses_of(outputs)] { run(from.data(), to.data()); };
  });
}

}  // namespace tbench::cpu
