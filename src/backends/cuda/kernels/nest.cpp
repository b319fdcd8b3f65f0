#include "backends/cuda/kernels/nest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace tbench::cuda {
namespace {

constexpr int kVectorBytes = 16;
constexpr int kWarpSize = 32;
/// Threads on each multiprocessor that keep memory busy.
constexpr int64_t kBusyThreads = 1024;
/// Blocks for each multiprocessor when rows are split: whole waves, whether 2, 3, 4 or 6 of them fit at once.
constexpr int64_t kSplitBlocks = 12;
/// A thread of a split row should have enough steps to outweigh the partial totals.
constexpr int64_t kFewestSplitSteps = 8;

bool is_full(const View& view) {
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] == 0) return false;
  }
  return view.buffer != kNoBuffer;
}

std::vector<View> operands_of(const Computation& computation) {
  std::vector<View> operands;
  const auto add = [&](const View& view) { operands.push_back(expanded(view, computation.shape)); };
  for (const Sweep& sweep : computation.sweeps) {
    for (const auto* formulas : {&sweep.elements, &sweep.results}) {
      for (const Formula& formula : *formulas) {
        if (formula.store) add(*formula.store);
      }
    }
  }
  for (const Input& input : computation.inputs) add(input.view);
  const auto lead = std::ranges::find_if(operands, is_full);
  if (lead != operands.end()) std::iter_swap(operands.begin(), lead);
  return operands;
}

bool continues(const Axis& inner, const Axis& outer) {
  for (size_t operand = 0; operand < inner.strides.size(); ++operand) {
    if (outer.strides[operand] != inner.strides[operand] * inner.size) return false;
  }
  return inner.in_row == outer.in_row;
}

bool vectors_are_aligned(const std::vector<Axis>& axes, const std::vector<View>& operands, int vector) {
  for (size_t operand = 0; operand < operands.size(); ++operand) {
    if (axes[0].strides[operand] != 1 || operands[operand].buffer == kNoBuffer) continue;
    if (operands[operand].offset % vector != 0) return false;
    for (size_t axis = 1; axis < axes.size(); ++axis) {
      if (axes[axis].strides[operand] % vector != 0) return false;
    }
  }
  return true;
}

int widest_vector(const std::vector<Axis>& axes, const std::vector<View>& operands, bool whole_buffers) {
  const bool may_overrun = whole_buffers && axes.size() == 1;
  int vector = kVectorBytes / size_of(operands[0].dtype);
  while ((axes[0].size % vector != 0 && !may_overrun) || !vectors_are_aligned(axes, operands, vector)) vector /= 2;
  return vector;
}

int choose_lanes(const Nest& nest, int64_t busy_threads, bool may_split) {
  const auto ceiling = [](int64_t count) {
    return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::min<int64_t>(count, kBlockSize))));
  };
  const int most = ceiling(nest.steps);
  // Along a row, neighbours read neighbouring vectors, and each takes about four of them.
  int lanes = nest.vector_in_row ? std::max(std::min(most, 8), ceiling(divide_up(nest.steps, 4))) : 1;
  // Across rows it is the rows of a block that are neighbours: keep a warp of them, or at least a 32-byte sector.
  const int fewest_rows = nest.vector_in_row ? 1 : std::min(may_split ? kWarpSize : 2, ceiling(nest.rows));
  while (lanes < most && nest.rows * lanes < busy_threads && kBlockSize / lanes > fewest_rows) lanes *= 2;
  return lanes;
}

}  // namespace

std::vector<Axis> merged_axes(const std::vector<View>& operands, const Shape& rows) {
  std::vector<Axis> axes;
  for (size_t index = rows.size(); index-- > 0;) {
    if (operands[0].shape[index] == 1) continue;
    Axis axis{operands[0].shape[index], rows[index] == 1};
    for (const View& operand : operands) axis.strides.push_back(operand.strides[index]);
    const auto outer =
        std::ranges::find_if(axes, [&](const Axis& other) { return other.strides[0] > axis.strides[0]; });
    axes.insert(outer, axis);
  }
  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    if (!merged.empty() && continues(merged.back(), axis)) {
      merged.back().size *= axis.size;
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, false, Shape(operands.size(), 1)});
  return merged;
}

std::string offset_terms(const std::vector<Axis>& axes, size_t operand, const std::string& counter) {
  std::string terms;
  int64_t inner = 1;
  for (const Axis& axis : axes) {
    if (axis.strides[operand] != 0) {
      terms += " + " + counter;
      if (inner > 1) terms += fmt::format(" / {}", inner);
      if (&axis != &axes.back()) terms += fmt::format(" % {}", axis.size);
      terms += fmt::format(" * {}", axis.strides[operand]);
    }
    inner *= axis.size;
  }
  return terms;
}

size_t Nest::operand(const View& view) const {
  const View wanted = expanded(view, operands[0].shape);
  const auto same = [&](const View& other) { return other.strides == wanted.strides; };
  return std::ranges::find_if(operands, same) - operands.begin();
}

Nest nest_of(const Computation& computation, int multiprocessors, bool may_split) {
  Nest nest{operands_of(computation)};
  std::vector<Axis> axes = merged_axes(nest.operands, computation.rows);
  nest.vector = widest_vector(axes, nest.operands, computation.whole_buffers);
  nest.vector_in_row = axes[0].in_row;
  nest.vector_strides = axes[0].strides;
  axes[0].size = divide_up(axes[0].size, nest.vector);
  for (int64_t& stride : axes[0].strides) stride *= nest.vector;
  for (const Axis& axis : axes) {
    (axis.in_row ? nest.within : nest.across).push_back(axis);
    (axis.in_row ? nest.steps : nest.rows) *= axis.size;
  }

  const int64_t busy_threads = kBusyThreads * multiprocessors;
  nest.lanes = choose_lanes(nest, busy_threads, may_split);
  if (may_split && nest.rows * nest.lanes < busy_threads) {
    const int64_t worthwhile = nest.steps / (nest.lanes * kFewestSplitSteps);
    nest.splits = std::max<int64_t>(1, std::min(kSplitBlocks * multiprocessors / nest.row_blocks(), worthwhile));
  }
  return nest;
}

}  // namespace tbench::cuda
