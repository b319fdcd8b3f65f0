#include "backends/cpu/kernels/reductions.hpp"

#include <cmath>

#include "backends/cpu/kernels/row_math.hpp"
#include "base/strided.hpp"

namespace tbench::cpu {
namespace {

/// Cuts the large tensor into pieces along its innermost run. A task is a piece of the small tensor, and its terms
/// are the pieces of the large one that belong to it.
class Pieces {
 public:
  explicit Pieces(const std::vector<Run>& runs) : inner_(runs.back()), per_row_((inner_.size + kPiece - 1) / kPiece) {
    int64_t stride = inner_.size;
    for (size_t index = runs.size() - 1; index-- > 0; stride *= runs[index].size) {
      Axes& axes = runs[index].kept ? kept_ : lacking_;
      axes.sizes.insert(axes.sizes.begin(), runs[index].size);
      axes.strides.insert(axes.strides.begin(), stride);
    }
    large_elements = stride;
    tasks = element_count(kept_.sizes) * (inner_.kept ? per_row_ : 1);
    terms = element_count(lacking_.sizes) * (inner_.kept ? 1 : per_row_);
    small_elements = element_count(kept_.sizes) * (inner_.kept ? inner_.size : 1);
  }

  /// Whether a piece of the small tensor is as long as its terms, and not one element.
  bool side_by_side() const { return inner_.kept; }

  /// Calls `work(small first, large first, count)` for a share of the tasks and a share of each one's terms.
  template <class Work>
  void visit(int64_t first_task, int64_t end_task, int64_t first_term, int64_t end_term, Work work) const {
    const int64_t task_pieces = inner_.kept ? per_row_ : 1;
    const int64_t term_pieces = inner_.kept ? 1 : per_row_;
    for (int64_t task = first_task; task < end_task; ++task) {
      const int64_t row = task / task_pieces;
      const int64_t start = offset_of(row, kept_.sizes, kept_.strides);
      for (int64_t term = first_term; term < end_term; ++term) {
        const int64_t column = (task % task_pieces + term % term_pieces) * kPiece;
        work(inner_.kept ? row * inner_.size + column : row,
             start + offset_of(term / term_pieces, lacking_.sizes, lacking_.strides) + column,
             std::min(kPiece, inner_.size - column));
      }
    }
  }

  int64_t large_elements, small_elements, tasks, terms;

 private:
  static constexpr int64_t kPiece = 4096;  // floats: its totals stay in the first-level cache

  struct Axes {
    Shape sizes, strides;
  };

  Run inner_;
  int64_t per_row_;
  Axes kept_, lacking_;
};

/// Calls `work(part, small first, large first, count)` for every piece. With few tasks, the parts share each one's
/// terms.
template <class Work>
void visit_all(const Pieces& pieces, int parts, bool split_terms, Work work) {
  share_out(parts, split_terms ? pieces.terms : pieces.tasks, [&](int part, int64_t first, int64_t end) {
    if (split_terms) return pieces.visit(0, pieces.tasks, first, end, std::bind_front(work, part));
    pieces.visit(first, end, 0, pieces.terms, std::bind_front(work, part));
  });
}

bool has_few_tasks(const Pieces& pieces, int parts) { return pieces.tasks < 4 * parts; }

}  // namespace

Kernel reduction_kernel(Reduction kind, const std::vector<Run>& runs, Array large, Array small) {
  const Pieces pieces(runs);
  const int parts = parts_for(pieces.large_elements);
  const bool split_terms = has_few_tasks(pieces, parts);
  const int64_t size = pieces.small_elements;
  const int64_t spacing = size + 32;  // keeps the parts' totals on different cache lines
  return [=, &math = row_math(), totals = std::vector<float>(split_terms ? parts * spacing : size)]() mutable {
    const auto combine = kind == Reduction::max ? math.max_to : math.add_to;
    std::ranges::fill(totals, kind == Reduction::max ? -INFINITY : 0);
    visit_all(pieces, parts, split_terms, [&](int part, int64_t to, int64_t from, int64_t count) {
      const float* x = large.read(from, count, 0);
      float* total = &totals[(split_terms ? part * spacing : 0) + to];
      if (pieces.side_by_side()) return combine(x, total, count);
      if (kind != Reduction::max) {
        *total += math.sum(x, count);
      } else if (const float largest = math.max(x, count); largest > *total || std::isnan(largest)) {
        *total = largest;
      }
    });
    for (int part = 1; split_terms && part < parts; ++part) combine(&totals[part * spacing], totals.data(), size);
    if (kind == Reduction::mean)
      math.scale(totals.data(), static_cast<double>(size) / pieces.large_elements, totals.data(), size);
    small.commit(0, size, totals.data());
  };
}

Kernel broadcast_kernel(const std::vector<Run>& runs, float scale, Array small, Array large) {
  const Pieces pieces(runs);
  return [=, &math = row_math(), parts = parts_for(pieces.large_elements)] {
    visit_all(pieces, parts, has_few_tasks(pieces, parts), [&](int, int64_t from, int64_t to, int64_t count) {
      float* result = large.target(to, count, 1);
      if (pieces.side_by_side()) {
        math.scale(small.read(from, count, 0), scale, result, count);
      } else {
        math.fill(*small.read(from, 1, 0) * scale, result, count);
      }
      large.commit(to, count, result);
    });
  };
}

}  // namespace tbench::cpu
