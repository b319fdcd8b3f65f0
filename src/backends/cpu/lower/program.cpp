#include <algorithm>

#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/simd/elementwise.hpp"
#include "backends/cpu/simd/targets.hpp"

namespace tbench::cpu {
namespace {

/// A group's elementwise nodes, and the border of those. A broadcast in the group gives some of their inputs.
struct ProgramNodes {
  explicit ProgramNodes(const Lowering& lowering) : nodes(lowering.group()) {
    std::erase_if(nodes, [&](NodeId id) { return !lowering.graph.nodes[id].is_elementwise(); });
    border = border_of(lowering.graph, lowering.readers(), nodes);
  }

  Group nodes;
  Border border;
};

bool is_repeated(const Lowering& lowering, TensorId input) {
  return std::ranges::count(lowering.group(), lowering.tensor(input).producer) > 0;
}

/// The layout that all operands will share: that of the tensor which would be dearest or impossible to reorder.
Desc common_layout(const Lowering& lowering, const Border& border, const Program& program) {
  for (const TensorId output : border.outputs) {
    const TensorId replaced = lowering.tensor(output).overwrites;
    if (replaced != kNone && lowering.tensor(replaced).role == Role::weight) return lowering.layout_of(replaced);
  }
  for (const TensorId output : border.outputs) {
    if (lowering.graph.is_output(output)) return lowering.outer_layout(output);
  }
  const auto is_whole = [&](TensorId input) { return !is_repeated(lowering, input); };
  const auto holds_floats = [&](TensorId id) { return is_float(lowering.tensor(id).dtype); };
  const auto whole = std::ranges::find_if(border.inputs, is_whole);
  if (whole == border.inputs.end()) return lowering.outer_layout(border.outputs[0]);
  const bool can_be_blocked = std::ranges::all_of(border.inputs, is_whole) &&
                              std::ranges::all_of(border.inputs, holds_floats) &&
                              std::ranges::all_of(border.outputs, holds_floats);
  if (!can_be_blocked) return lowering.unblocked_layout_of(*whole);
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
                         !is_repeated(lowering, border.inputs[index]) &&
                         std::ranges::count(placed, input.block, &Buffer::block) == 0;
    const TensorId replaced = lowering.tensor(output).overwrites;
    if (replaced != kNone ? replaced == border.inputs[index] : is_free && lowering.options.fuse) {
      return lowering.write_over(output, input, layout);
    }
  }
  return lowering.write(output, layout);
}

void emit_program(Lowering& lowering, simd::ElementwiseKernel (*make_kernel)(const simd::ElementwiseTask&)) {
  const auto [nodes, border] = ProgramNodes(lowering);
  simd::ElementwiseTask task{fused_program(lowering.graph, nodes, border)};
  const Desc layout = common_layout(lowering, border, task.program);
  task.elements = element_count(layout.get_padded_dims());
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  for (const TensorId input : border.inputs) {
    if (is_repeated(lowering, input)) {
      const Node& broadcast = lowering.graph.nodes[lowering.tensor(input).producer];
      const Pairing pairing = pair_up(layout, broadcast.params.integers("from"), lowering.graph.input(broadcast, 0));
      task.repeats[inputs.size()] = pairing.runs;
      inputs.push_back(lowering.read(broadcast.inputs[0], pairing.small));
    } else {
      inputs.push_back(lowering.read(input, layout_like(layout, lowering.tensor(input))));
    }
    task.input_dtypes.push_back(inputs.back().dtype);
  }
  for (const TensorId output : border.outputs) {
    outputs.push_back(
        place_output(lowering, output, layout_like(layout, lowering.tensor(output)), border, inputs, outputs));
    task.output_dtypes.push_back(outputs.back().dtype);
  }

  const simd::ElementwiseKernel kernel = make_kernel(task);
  lowering.emit(kernel.name, [=](const Addresses& at) {
    const auto addresses_of = [&](const std::vector<Buffer>& buffers) {
      std::vector<void*> all(buffers.size());
      std::ranges::transform(buffers, all.begin(), [&](const Buffer& buffer) { return at.of(buffer); });
      return all;
    };
    return [run = kernel.run, from = addresses_of(inputs), to = addresses_of(outputs)] { run(from.data(), to.data()); };
  });
}

}  // namespace

std::string simd_name() { return "simd:" + simd::current_isa(); }

void simd_program(Lowering& lowering) { emit_program(lowering, simd::vector_kernel); }
void libm_program(Lowering& lowering) { emit_program(lowering, simd::libm_kernel); }
void integer_program(Lowering& lowering) { emit_program(lowering, simd::integer_kernel); }

}  // namespace tbench::cpu
