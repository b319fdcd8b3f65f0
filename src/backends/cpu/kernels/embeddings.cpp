#include "backends/cpu/kernels/embeddings.hpp"

#include <cstring>
#include <vector>

#include "backends/cpu/kernels/row_math.hpp"

namespace tbench::cpu {
namespace {

int64_t row_at(const Lookup& lookup, const Array& ids, int64_t place) {
  const int64_t index =
      ids.dtype == DType::i64 ? reinterpret_cast<const int64_t*>(ids.data)[place] : ids.labels()[place];
  return std::clamp<int64_t>(index, 0, lookup.rows - 1);
}

}  // namespace

Kernel embedding_kernel(Lookup lookup, Array ids, Array table, Array y) {
  return [=, row_bytes = lookup.width * size_of(y.dtype), parts = parts_for(lookup.indices * lookup.width)] {
    share_out(parts, lookup.indices, [&](int, int64_t first, int64_t end) {
      for (int64_t place = first; place < end; ++place) {
        const int64_t row = row_at(lookup, ids, place);
        std::memcpy(y.data + place * row_bytes, table.data + row * row_bytes, row_bytes);
      }
    });
  };
}

// Each thread owns some rows, and adds up one after the other, so that a half type is rounded only once.
Kernel embedding_backward_kernel(Lookup lookup, Array ids, Array dy, Array dtable) {
  using Uses = std::vector<std::pair<int64_t, int64_t>>;  // rows and places
  const int64_t width = lookup.width;
  const int parts = parts_for((lookup.indices + lookup.rows) * width);
  return [=, &math = row_math(), uses_by_part = std::vector<Uses>(parts)]() mutable {
    share_out(parts, lookup.rows, [&](int part, int64_t first, int64_t end) {
      std::memset(dtable.from(first * width).data, 0, (end - first) * width * size_of(dtable.dtype));
      Uses& uses = uses_by_part[part];
      uses.clear();
      for (int64_t place = 0; place < lookup.indices; ++place) {
        if (const int64_t row = row_at(lookup, ids, place); row >= first && row < end) uses.emplace_back(row, place);
      }
      std::ranges::sort(uses);
      for (auto use = uses.begin(); use != uses.end();) {
        const int64_t row = use->first;
        float* sum = dtable.target(row * width, width, 0);
        math.fill(0, sum, width);
        for (; use != uses.end() && use->first == row; ++use)
          math.add_to(dy.read(use->second * width, width, 1), sum, width);
        dtable.commit(row * width, width, sum);
      }
    });
  };
}

Kernel rope_kernel(const Rotation& rotation, int64_t rows, Array x, const float* cosines, const float* sines, Array y) {
  const int64_t width = rotation.head_dim;
  const auto rotate = rotation.interleaved ? row_math().rotate_neighbours : row_math().rotate_halves;
  return [=, parts = parts_for(rows * width)] {
    share_out(parts, rows, [&](int, int64_t first, int64_t end) {
      for (int64_t row = first, position = first % rotation.seq; row < end; ++row) {
        float* result = y.target(row * width, width, 0);
        rotate(x.read(row * width, width, 0), cosines + position * width / 2, sines + position * width / 2,
               rotation.inverse ? -1 : 1, result, width / 2);
        y.commit(row * width, width, result);
        if (++position == rotation.seq) position = 0;
      }
    });
  };
}

}  // namespace tbench::cpu
