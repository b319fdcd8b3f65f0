#include "backends/cuda/kernels/computation.hpp"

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

}  // namespace tbench::cuda
