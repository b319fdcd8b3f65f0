#include "backends/cuda/kernels/computation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cuda/kernels/emit.hpp"
#include "backends/cuda/kernels/nest.hpp"

namespace tbench::cuda {
namespace {

Shape prefixed(int64_t first, Shape rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

/// `view` with one more axis in front, along which it stays the same.
View under_splits(View view) {
  view.shape = prefixed(1, view.shape);
  view.strides = prefixed(0, view.strides);
  return view;
}

/// Turns a computation whose rows are shared by many blocks into kernels, which hand on their results in memory.
class Splitter {
 public:
  Splitter(const Computation& whole, const Nest& nest, int multiprocessors, const Scratch& scratch)
      : whole_(whole),
        nest_(nest),
        multiprocessors_(multiprocessors),
        scratch_(scratch),
        row_strides_(strides_like(whole.rows, nest.operands[0])),
        inputs_(whole.inputs) {}

  std::vector<Kernel> run() {
    for (const Sweep& sweep : whole_.sweeps) add(sweep);
    return kernels_;
  }

 private:
  void add(const Sweep& sweep) {
    Computation part{whole_.label, whole_.shape, whole_.rows, inputs_, {{sweep.elements, sweep.totals}}};
    Computation finish{whole_.label, prefixed(nest_.splits, whole_.rows), prefixed(1, whole_.rows), {}, {{}}};
    for (const Total& total : sweep.totals) {
      const View partials = scratch_(finish.shape, prefixed(element_count(whole_.rows), row_strides_));
      const std::string name = "partial_" + total.name;
      part.sweeps[0].results.push_back(
          {name, total.name, View{partials.buffer, DType::f32, whole_.rows, row_strides_}});
      finish.inputs.push_back({name, partials});
      finish.sweeps[0].totals.push_back({total.name, name, total.combine});
    }
    Nest nest = nest_of(part, multiprocessors_, true);
    nest.splits = nest_.splits;
    kernels_.push_back(emit(part, nest));
    if (sweep.results.empty()) return;
    add_results(sweep, finish);
    kernels_.push_back(emit(finish, nest_of(finish, multiprocessors_, false)));
  }

  void add_results(const Sweep& sweep, Computation& finish) {
    for (const Input& input : inputs_) {
      if (mentions({.results = sweep.results}, input.name)) {
        View view = input.view;
        for (size_t axis = 0; axis < view.shape.size(); ++axis) {
          view.shape[axis] = std::min(view.shape[axis], whole_.rows[axis]);
        }
        finish.inputs.push_back({input.name, under_splits(view)});
      }
    }
    for (Formula result : sweep.results) {
      if (result.store) result.store = under_splits(*result.store);
      finish.sweeps[0].results.push_back(result);
      const auto needs_it = [&](const Sweep& later) { return mentions(later, result.name); };
      if (std::none_of(&sweep + 1, whole_.sweeps.data() + whole_.sweeps.size(), needs_it)) continue;
      const View kept = scratch_(whole_.rows, row_strides_);
      finish.sweeps[0].results.push_back({"kept_" + result.name, result.name, under_splits(kept)});
      inputs_.push_back({result.name, kept});
    }
  }

  const Computation& whole_;
  const Nest& nest_;
  int multiprocessors_;
  const Scratch& scratch_;
  Shape row_strides_;
  /// The computation's own, and the results of the sweeps so far.
  std::vector<Input> inputs_;
  std::vector<Kernel> kernels_;
};

}  // namespace

View positions(const Shape& shape, int64_t axis) { return along({}, shape, axis); }

std::vector<Kernel> generate(const Computation& computation, int multiprocessors, const Scratch& scratch) {
  const Nest nest = nest_of(computation, multiprocessors, true);
  if (nest.splits == 1) return {emit(computation, nest)};
  return Splitter(computation, nest, multiprocessors, scratch).run();
}

std::optional<Kernel> generate_transpose(const std::string& label, const View& from, const View& to) {
  constexpr int kTile = 64;
  constexpr int kShortestSide = 16;
  std::vector<Axis> axes = merged_axes({to, from}, to.shape);
  const auto found = std::ranges::find_if(axes, [](const Axis& axis) { return axis.strides[1] == 1; });
  if (found == axes.begin() || found == axes.end() || axes[0].strides[0] != 1) return std::nullopt;
  const Axis rows = axes[0];
  const Axis columns = *found;  // NOLINT(performance-unnecessary-copy-initialization): it is erased below
  if (std::min(rows.size, columns.size) < kShortestSide) return std::nullopt;
  axes.erase(found);
  axes.erase(axes.begin());

  const int64_t row_tiles = divide_up(rows.size, kTile);
  const int64_t tiles = row_tiles * divide_up(columns.size, kTile);
  Kernel kernel{.label = label, .blocks = tiles * (element_count(to.shape) / rows.size / columns.size)};
  const std::string source = kernel.pointer(from.buffer, false);
  const std::string target = kernel.pointer(to.buffer, true);
  kernel.body = fmt::format(
      "struct M {{ enum : long long {{ rows = {}, columns = {}, from_stride = {}, to_stride = {} }}; }};\n"
      "using From = {};\nusing To = {};\nconst long long matrix = blockIdx.x / {}, tile = blockIdx.x % {};\n",
      rows.size, columns.size, rows.strides[1], columns.strides[0], name_of(from.dtype), name_of(to.dtype), tiles,
      tiles);
  kernel.body += fmt::format(
      "transpose_tile<From, To, M, {0}>(static_cast<const From*>({1}) + {2}{3}, static_cast<To*>({4}) + {5}{6}, "
      "tile % {7} * {0}, tile / {7} * {0});\n",
      kTile, source, from.offset, offset_terms(axes, 1, "matrix"), target, to.offset, offset_terms(axes, 0, "matrix"),
      row_tiles);
  return kernel;
}

}  // namespace tbench::cuda
