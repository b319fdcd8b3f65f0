#include <fmt/format.h>

#include "backends/cpu/isa.hpp"
#include "backends/cpu/kernels/packed_math.hpp"
#include "backends/cpu/kernels/panels.hpp"
#include "backends/cpu/lower/lowerings.hpp"

namespace tbench::cpu {
namespace {

constexpr int kCorrections = 0;

Panels panels_of(const PackedProduct& sizes) { return {sizes, packed_math().panel_width, has_vnni()}; }

/// A tied embedding and output layer share it.
Buffer read_panels(Lowering& lowering, const PackedProduct& sizes) {
  const Panels panels = panels_of(sizes);
  const TensorId weight = lowering.node().inputs[sizes.weight];
  const TensorId scales = sizes.is_quantised() ? lowering.node().inputs[sizes.weight + 1] : kNone;
  return lowering.packed(weight, panels.count() * panels.panel_bytes(), [=](const SourceValues& values) {
    return panels.pack(values(weight), scales != kNone ? values(scales) : HostTensor());
  });
}

QuantisedRows quantised_at(const Addresses& at, const Buffer& codes, const Buffer& scales, const Buffer& corrections) {
  return {reinterpret_cast<int8_t*>(at.of(codes)), at[scales].floats(), reinterpret_cast<int32_t*>(at.of(corrections))};
}

}  // namespace

void simd_quantise(Lowering& lowering) {
  const Node& node = lowering.node();
  const Node& product = lowering.graph.nodes[lowering.readers()[node.outputs[1]].at(0)];
  const int offset = panels_of(packed_product_of(lowering.graph, product)).offset();
  const int64_t blocks = lowering.graph.output(node).elements();
  const Buffer x = lowering.read_row_major(node.inputs[0]);
  const Buffer scales = lowering.write_row_major(node.outputs[0]);
  const Buffer codes = lowering.write_row_major(node.outputs[1]);
  const Buffer corrections = lowering.save(kCorrections, scales.layout);
  lowering.emit(simd_name(), [=](const Addresses& at) -> Kernel {
    const auto share = [=, &math = packed_math(), x = at[x], all = quantised_at(at, codes, scales, corrections)](
                           int, int64_t first, int64_t end) {
      constexpr int64_t kAtOnce = 128;  // blocks, where halves are widened first
      for (; first < end; first += kAtOnce) {
        const int64_t count = std::min(kAtOnce, end - first);
        math.quantise(x.read(first * kQuantisedBlock, count * kQuantisedBlock, 0), count, offset,
                      {all.codes + first * kQuantisedBlock, all.scales + first, all.corrections + first});
      }
    };
    return std::bind_front(share_out, parts_for(blocks * kQuantisedBlock), blocks, std::function(share));
  });
}

void simd_packed_linear(Lowering& lowering) {
  const Node& node = lowering.node();
  const PackedProduct sizes = packed_product_of(lowering.graph, node);
  const Buffer weight = read_panels(lowering, sizes);
  const Buffer first = lowering.read_row_major(node.inputs[0]);
  const Buffer bias = sizes.bias ? lowering.read_row_major(node.inputs[*sizes.bias]) : Buffer();
  Buffer codes, corrections;
  std::string name = fmt::format("{} {} weights", simd_name(), name_of(sizes.stored));
  if (sizes.is_quantised()) {
    codes = lowering.read_row_major(node.inputs[1]);
    corrections = lowering.saved(kCorrections, lowering.graph.input(node, 0).producer);
    name = fmt::format("{}{} int{} weights by int8 inputs", simd_name(), has_vnni() ? "_vnni" : "", sizes.bits);
    lowering.save_flops(flops_of(lowering.graph, node) * 3 / 4);  // a lane multiplies four bytes at once
  }
  const Buffer y = lowering.write_row_major(node.outputs[0]);
  lowering.emit(name, [=, panels = panels_of(sizes)](const Addresses& at) -> Kernel {
    const PanelProduct product{sizes,
                               has_vnni(),
                               at.of(weight),
                               panels.panel_bytes(),
                               quantised_at(at, codes, first, corrections),
                               at[first].floats(),
                               at[bias],
                               at[y]};
    const auto share = [product, &math = packed_math()](int, int64_t first_panel, int64_t end_panel) {
      math.multiply(product, first_panel, end_panel);
    };
    return std::bind_front(share_out, parts_for(sizes.rows * sizes.features * sizes.depth), panels.count(),
                           std::function(share));
  });
}

void simd_packed_embedding(Lowering& lowering) {
  const Node& node = lowering.node();
  const PackedProduct sizes = packed_product_of(lowering.graph, node);
  const Buffer table = read_panels(lowering, sizes);
  const Buffer ids = lowering.read_row_major(node.inputs[0]);
  const Buffer y = lowering.write_row_major(node.outputs[0]);
  lowering.emit(simd_name(), [=, panels = panels_of(sizes)](const Addresses& at) -> Kernel {
    const auto share = [=, table = at.of(table), ids = reinterpret_cast<const int64_t*>(at.of(ids)), y = at[y]](
                           int, int64_t place, int64_t end) {
      for (; place < end; ++place) {
        float* row = y.target(place * sizes.depth, sizes.depth, 0);
        panels.unpack_row(table, std::clamp<int64_t>(ids[place], 0, sizes.features - 1), row);
        y.commit(place * sizes.depth, sizes.depth, row);
      }
    };
    return std::bind_front(share_out, parts_for(sizes.rows * sizes.depth), sizes.rows, std::function(share));
  });
}

}  // namespace tbench::cpu
