#pragma once

// What the lowerings to the tiled kernels share.

#include <optional>

#include "backends/cpu/lower/lowerings.hpp"
#include "backends/cpu/tiled/product.hpp"

namespace tbench::cpu {

constexpr std::string_view kTiled = "tiled";

bool is_all_f32(const Graph& graph, const Group& group);

/// The bias and the elementwise nodes of the current group, for a result whose last axis in memory has `columns`.
class FinishPlan {
 public:
  /// Reads the group's other operand in `layout`, which is the result's.
  FinishPlan(Lowering& lowering, const Desc& layout, int64_t columns, Buffer bias);

  /// Hands over the addend, if the result may take its memory.
  std::optional<Buffer> release_addend(const Lowering& lowering);

  /// Gives what `make_kernel(finish)` does, and keeps the finish's program alive with it.
  Kernel bind(const Addresses& at, const std::function<Kernel(const Finish&)>& make_kernel) const;

 private:
  Buffer bias_, addend_, operand_;
  Finish fixed_;
  std::optional<Program> program_;
};

/// A product with everything but its memory.
struct ProductPlan {
  TiledProduct product;
  ProductBatch batch;
  std::vector<int64_t> runs;  ///< see LeftFactor
  Buffer a, b, c;
  std::optional<FinishPlan> finish;

  /// Packs `b` before timing, from `values` in `layout`. Those with the same `owner` and form share their memory.
  void pack_b(Lowering& lowering, TensorId owner, const DerivedValues& values, const Desc& layout);
  /// Reads `b` from a tensor in `layout`, and packs it before timing if it never changes.
  void read_b(Lowering& lowering, TensorId tensor, const Desc& layout);
  /// Lets the product add to the addend where that lies, which spares the cache a tensor. False if it cannot.
  bool write_over_addend(Lowering& lowering);
  /// Gives what `make_kernel` does with the product in its memory.
  Kernel bind(const Addresses& at, const std::function<Kernel(const TiledProduct&)>& make_kernel) const;
  void emit(Lowering& lowering) const;
};

DerivedValues values_of_source(TensorId source);
/// The same elements, in the order that `layout` gives them.
HostTensor laid_out(const HostTensor& values, const Desc& layout);

/// Writes the sums of the columns of `dy`, if the current node has a bias's gradient for its second output.
void emit_bias_gradient(Lowering& lowering, const Buffer& dy, int64_t rows, int64_t columns);

}  // namespace tbench::cpu
