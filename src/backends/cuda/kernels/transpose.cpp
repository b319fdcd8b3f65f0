#include "backends/cuda/kernels/transpose.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cuda/kernels/nest.hpp"

namespace tbench::cuda {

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
