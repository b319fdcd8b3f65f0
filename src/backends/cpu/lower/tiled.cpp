#include "backends/cpu/lower/tiled.hpp"

#include <fmt/ranges.h>

#include "backends/cpu/kernels/reductions.hpp"
#include "base/strided.hpp"

namespace tbench::cpu {
namespace {

/// The bounds of a node that only clamps.
std::optional<Range> bounds_of(const Node& node) {
  if (node.applies(Function::relu)) return Range{0, INFINITY};
  if (node.applies(Function::relu6)) return Range{0, 6};
  if (!node.applies(Function::clamp)) return std::nullopt;
  const Instruction& clamp = node.program.instructions[0];
  const bool is_fixed = clamp.b.kind == Argument::Kind::constant && clamp.c.kind == Argument::Kind::constant;
  return is_fixed ? std::optional(Range{clamp.b.constant, clamp.c.constant}) : std::nullopt;
}

}  // namespace

bool is_all_f32(const Graph& graph, const Group& group) {
  const auto is_f32 = [&](TensorId id) { return graph.tensors[id].dtype == DType::f32; };
  return std::ranges::all_of(group, [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return std::ranges::all_of(node.inputs, is_f32) && std::ranges::all_of(node.outputs, is_f32);
  });
}

FinishPlan::FinishPlan(Lowering& lowering, const Desc& layout, int64_t columns, Buffer bias) : bias_(std::move(bias)) {
  fixed_.stride = columns;
  const std::vector<EpilogueStep> steps = epilogue_of(lowering.graph, lowering.group());
  auto step = steps.begin();
  if (step != steps.end() && step->operand != kNone && step->node->applies(Function::add))
    addend_ = lowering.read(step++->operand, layout);
  if (const auto bounds = step != steps.end() ? bounds_of(*step->node) : std::nullopt) {
    fixed_.low = static_cast<float>(bounds->low);
    fixed_.high = static_cast<float>(bounds->high);
    ++step;
  }
  if (step == steps.end()) return;
  const auto rest = std::span(lowering.group()).last(steps.end() - step);
  Border border{{lowering.node(lowering.group().size() - rest.size() - 1).outputs[0]}, {lowering.result()}};
  for (; step != steps.end(); ++step) {
    if (step->operand == kNone) continue;
    operand_ = lowering.read(step->operand, layout);
    border.inputs.push_back(step->operand);
  }
  program_ = fused_program(lowering.graph, rest, border);
}

std::optional<Buffer> FinishPlan::release_addend(const Lowering& lowering) {
  return may_take_operand(lowering, addend_) ? std::optional(std::exchange(addend_, {})) : std::nullopt;
}

Kernel FinishPlan::bind(const Addresses& at, const std::function<Kernel(const Finish&)>& make_kernel) const {
  Finish finish = fixed_;
  finish.bias = at[bias_].floats();
  finish.addend = at[addend_].floats();
  finish.operand = at[operand_].floats();
  if (!program_) return make_kernel(finish);
  const auto program = std::make_shared<const simd::BlockKernel>(simd::block_kernel(*program_));
  finish.program = program.get();
  return [program, kernel = make_kernel(finish)] { kernel(); };
}

DerivedValues values_of_source(TensorId source) {
  return [source](const SourceValues& sources) { return sources(source); };
}

HostTensor laid_out(const HostTensor& values, const Desc& layout) {
  if (layout == row_major_layout({.shape = values.shape()})) return values;
  HostTensor moved(DType::f32, values.shape());
  store_values(values, layout, moved.bytes().data());
  return moved;
}

void ProductPlan::pack_b(Lowering& lowering, TensorId owner, const DerivedValues& values, const Desc& layout) {
  const int64_t size = packed_size(product.depth, product.columns);
  Shape members = batch.shape;
  for (size_t axis = 0; axis < members.size(); ++axis) members[axis] = batch.b[axis] == 0 ? 1 : members[axis];
  const int64_t bytes = element_count(members) * size * static_cast<int64_t>(sizeof(float));
  const auto pack = [=, sizes = product, strides = batch.b](const SourceValues& sources) {
    const HostTensor given = laid_out(values(sources), layout);
    HostTensor packed(DType::u8, {bytes});
    for (int64_t member = 0; member < element_count(members); ++member) {
      StridedMatrix matrix = sizes.b.matrix;
      matrix.first = reinterpret_cast<const float*>(given.bytes().data()) + offset_of(member, members, strides);
      pack_panels(matrix, sizes.depth, sizes.columns, reinterpret_cast<float*>(packed.bytes().data()) + member * size);
    }
    return packed;
  };
  const std::string form = fmt::format("{} {} {} {} {} {}", product.depth, product.columns, product.b.matrix.row_stride,
                                       members, batch.b, layout.get_strides());
  b = lowering.packed(owner, bytes, pack, form);
  product.b = {.packed_depth = product.depth, .packed_columns = product.columns};
  batch.b = broadcast_strides(members);
  for (int64_t& stride : batch.b) stride *= size;
}

void ProductPlan::read_b(Lowering& lowering, TensorId tensor, const Desc& layout) {
  if (!lowering.is_fixed(tensor)) return void(b = lowering.read(tensor, layout));
  pack_b(lowering, tensor, values_of_source(tensor), layout);
}

bool ProductPlan::write_over_addend(Lowering& lowering) {
  const std::optional<Buffer> addend = finish ? finish->release_addend(lowering) : std::nullopt;
  if (addend) c = lowering.write_over(lowering.result(), *addend, addend->layout);
  return product.accumulates = addend.has_value();
}

Kernel ProductPlan::bind(const Addresses& at, const std::function<Kernel(const TiledProduct&)>& make_kernel) const {
  const auto with_finish = [&](const Finish& its_finish) -> Kernel {
    const auto offsets = std::make_shared<const std::vector<int64_t>>(runs);
    TiledProduct bound = product;
    bound.a.first = at[a].floats();
    bound.a.runs = *offsets;
    bound.b.matrix.first = at[b].floats();
    bound.c = at[c].floats();
    bound.finish = its_finish;
    return [offsets, kernel = make_kernel(bound)] { kernel(); };
  };
  return finish ? finish->bind(at, with_finish) : with_finish({});
}

void ProductPlan::emit(Lowering& lowering) const {
  lowering.emit(simd_name() + " tiled", [*this](const Addresses& at) {
    return bind(at, [&](const TiledProduct& bound) { return std::bind_front(multiply_together, bound, batch); });
  });
}

void emit_bias_gradient(Lowering& lowering, const Buffer& dy, int64_t rows, int64_t columns) {
  if (lowering.node().outputs.size() < 2) return;
  const Buffer sums = lowering.write_row_major(lowering.node().outputs[1]);
  lowering.emit("", [=](const Addresses& at) {
    return reduction_kernel(Reduction::sum, {{rows, false}, {columns, true}}, at[dy], at[sums]);
  });
}

}  // namespace tbench::cpu
