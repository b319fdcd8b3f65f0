#include "graph/reference/product.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <mutex>

#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "graph/reference/sum.hpp"

namespace tbench {
namespace {

/// What a product's output starts from.
struct Bias {
  std::optional<Values> values;
  AxisSplit split;

  double at(int64_t index) const { return values ? (*values)[index / split.inner % split.length] : 0; }
};

/// One element at a time, term by term.
class ExactProduct {
 public:
  ExactProduct(const Precision& precision, Factor a, Factor b, std::vector<Contraction> parts, Bias bias)
      : precision_(precision), a_(std::move(a)), b_(std::move(b)), parts_(std::move(parts)), bias_(std::move(bias)) {
    for (const Contraction& part : parts_) {
      Loops& loops = result_loops_.emplace_back();
      for (const Loops* some : {&part.batch, &part.rows, &part.columns})
        std::ranges::copy_if(*some, std::back_inserter(loops), [](const Loop& loop) { return loop.size > 1; });
      std::ranges::sort(loops, std::greater(), &Loop::c);
    }
  }

  Estimate operator()(int /*output*/, int64_t index) const {
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (const auto start = start_of(part, index)) return add_up(parts_[part].depth, *start, bias_.at(index));
    }
    return {};
  }

 private:
  /// Where the factors of an element begin, if it belongs to this part.
  std::optional<Loop> start_of(size_t part, int64_t index) const {
    Loop start = parts_[part].start;
    index -= start.c;
    for (const Loop& loop : result_loops_[part]) {
      const int64_t trip = index / loop.c;
      if (index < 0 || trip >= loop.size) return std::nullopt;
      index -= trip * loop.c;
      start.a += trip * loop.a;
      start.b += trip * loop.b;
    }
    return index == 0 ? std::optional(start) : std::nullopt;
  }

  Estimate add_up(const Loops& depth, const Loop& start, double bias) const {
    double subnormal = 0;  // matrix units read such a factor as 0
    Sum sum = sum_of(trips_of(depth), [&](int64_t first, std::span<double> terms) {
      std::array<int64_t, Sum::kBlock> in_a, in_b;
      offsets_of(depth, &Loop::a, first, std::span(in_a).first(terms.size()));
      offsets_of(depth, &Loop::b, first, std::span(in_b).first(terms.size()));
      for (size_t i = 0; i < terms.size(); ++i) {
        const double a = a_.values[start.a + in_a[i]];
        const double b = b_.values[start.b + in_b[i]];
        terms[i] = a * b;
        if (std::min(std::fabs(a), std::fabs(b)) < FLT_MIN) subnormal += std::fabs(terms[i]);
      }
    });
    if (bias_.values) sum.add(bias);
    if (std::isnan(sum.value) && (a_.padded || b_.padded)) return {NAN, kOpen};
    const Estimate estimate = sum.estimate(precision_);
    return {estimate.value, estimate.error + (std::isfinite(subnormal) ? subnormal : 0)};
  }

  Precision precision_;
  Factor a_, b_;
  std::vector<Contraction> parts_;
  std::vector<Loops> result_loops_;  ///< of each part, by falling stride
  Bias bias_;
};

/// The loop that takes the longest steps in the result; null where there is one element.
Loop* outermost_of(Contraction& part) {
  Loop* outermost = nullptr;
  for (Loops* some : {&part.batch, &part.rows, &part.columns}) {
    for (Loop& loop : *some) {
      if (loop.size > 1 && (outermost == nullptr || loop.c > outermost->c)) outermost = &loop;
    }
  }
  return outermost;
}

/// How many elements of the result to compute at a time: whole trips of an outermost loop that all parts share.
int64_t slab_size_of(std::vector<Contraction> parts, int64_t elements) {
  constexpr int64_t kEnough = 1 << 19;  // stays in the last-level cache, and in the allocator's hands
  constexpr int64_t kLeastRows = 192;   // share the cost of packing `b`
  std::optional<Loop> shared;
  int64_t least_trips = 1;
  for (Contraction& part : parts) {
    const Loop* outer = outermost_of(part);
    if (outer == nullptr || outer->size * outer->c != elements || part.start.c >= outer->c) return elements;
    if (shared && shared->c != outer->c) return elements;
    shared = *outer;
    if (outer == &part.rows.front()) least_trips = kLeastRows;
  }
  return shared ? std::min(elements, std::max(kEnough / shared->c, least_trips) * shared->c) : elements;
}

/// Neighbouring elements of the result, and for each the sum of some of its terms' squares.
struct Slab {
  int64_t first = 0;
  int64_t count = 0;
  std::shared_ptr<float[]> values, squares;
};

/// All elements in f32, about as fast as a library. Only some terms count towards an element's error, and no drift
/// does, so whatever passes this screen would pass in float64.
class Screen {
 public:
  Screen(const ReferenceCall& call, const Factor& a, const Factor& b, std::vector<Contraction> parts, Bias bias)
      : a_(a.values),
        b_(b.values),
        error_of_nan_(a.padded || b.padded ? kOpen : 0),
        parts_(std::move(parts)),
        bias_(std::move(bias)),
        elements_(element_count(call.output_shape())),
        slab_size_(slab_size_of(parts_, elements_)) {
    int64_t fewest_terms = parts_.empty() ? 0 : INT64_MAX;
    for (const Contraction& part : parts_) fewest_terms = std::min(fewest_terms, trips_of(part.depth));
    relative_error_ = call.precision.of_sum(fewest_terms);

    // Threads each compute the slabs that they read, and so twice where their ranges meet. Few slabs make that dear.
    constexpr int64_t kSlabsForThread = 8;
    if (team_size() > 1 && elements_ < kSlabsForThread * team_size() * slab_size_) slab_size_ = elements_;
    kept_ = std::vector<Kept>((elements_ + slab_size_ - 1) / slab_size_);
    if (is_one_slab()) kept_slab_of(0);
  }

  bool is_one_slab() const { return kept_.size() == 1; }

  /// Computed once, by the first thread that asks.
  const Slab& kept_slab_of(int64_t index) {
    Kept& kept = kept_[index / slab_size_];
    std::call_once(kept.once, [&] { compute_slab_of(index, kept.slab); });
    return kept.slab;
  }

  void compute_slab_of(int64_t index, Slab& slab) const {
    slab.first = index / slab_size_ * slab_size_;
    slab.count = std::min(slab_size_, elements_ - slab.first);
    for (auto* array : {&slab.values, &slab.squares}) {
      if (!*array) *array = untouched_array<float>(slab_size_);
    }
    in_parallel(slab.count, slab.count, [&](int64_t first, int64_t end) { start_from_bias(slab, first, end); });
    for (Contraction part : parts_) {
      if (slab_size_ < elements_) {
        Loop& outer = *outermost_of(part);
        outer.size = slab.count / outer.c;
        part.start.a += slab.first / outer.c * outer.a;
        part.start.b += slab.first / outer.c * outer.b;
      }
      contract(part, a_, b_, slab.values.get(), slab.squares.get());
    }
  }

  void estimate(const Slab& slab, const Stretch& stretch) const {
    with_widest_vectors([stretch, values = &slab.values[stretch.first - slab.first],
                         squares = &slab.squares[stretch.first - slab.first], relative = relative_error_,
                         of_nan = error_of_nan_](auto) {
      for (int64_t i = 0; i < stretch.count; ++i) {
        const double value = values[i];
        const float size = std::sqrt(squares[i] <= FLT_MAX ? squares[i] : 0);
        const double error = relative * (std::fabs(value) + 2 * size);
        const double otherwise = std::isnan(value) ? of_nan : 0;
        stretch.set(i, {value, std::fabs(value) <= FLT_MAX ? error : otherwise});
      }
    });
  }

 private:
  struct Kept {
    std::once_flag once;
    Slab slab;
  };

  void start_from_bias(const Slab& slab, int64_t place, int64_t end) const {
    while (place < end) {
      const float term = bias_.at(slab.first + place);
      const int64_t alike = bias_.values ? bias_.split.inner - (slab.first + place) % bias_.split.inner : end;
      const int64_t count = std::min(alike, end - place);
      std::fill_n(&slab.values[place], count, term);
      std::fill_n(&slab.squares[place], count, term * term);
      place += count;
    }
  }

  Values a_, b_;
  double error_of_nan_;
  std::vector<Contraction> parts_;
  Bias bias_;
  int64_t elements_;
  int64_t slab_size_;
  double relative_error_;
  std::vector<Kept> kept_;
};

/// One thread's way through a Screen. While it only goes forwards, it needs room for one slab.
class ScreenReader {
 public:
  explicit ScreenReader(std::shared_ptr<Screen> screen) : screen_(std::move(screen)), keeps_(screen_->is_one_slab()) {}

  void operator()(int /*output*/, const Stretch& stretch) {
    for (int64_t done = 0; done < stretch.count;) {
      const int64_t index = stretch.first + done;
      const Slab& slab = slab_of(index);
      const int64_t count = std::min(stretch.count - done, slab.first + slab.count - index);
      screen_->estimate(slab, {index, count, stretch.values + done, stretch.errors + done});
      done += count;
    }
  }

 private:
  const Slab& slab_of(int64_t index) {
    keeps_ |= index < own_.first;  // a reader that jumps about would compute each slab many times
    if (keeps_) return screen_->kept_slab_of(index);
    if (index >= own_.first + own_.count) screen_->compute_slab_of(index, own_);
    return own_;
  }

  std::shared_ptr<Screen> screen_;
  bool keeps_;
  Slab own_;  ///< empty when the reader is copied
};

}  // namespace

Factor factor_of(const ReferenceCall& call, size_t input) { return {call.inputs[input]->all()}; }

Evaluator product_reference(const ReferenceCall& call, const Factor& a, const Factor& b, std::vector<Contraction> parts,
                            std::optional<int64_t> bias_axis) {
  Bias bias;
  if (bias_axis && call.inputs.size() > 2) bias = {call.inputs[2]->all(), split_at(call.output_shape(), *bias_axis)};
  if (call.screening) return ScreenReader(std::make_shared<Screen>(call, a, b, std::move(parts), bias));
  return element_by_element(ExactProduct(call.precision, a, b, std::move(parts), bias));
}

Evaluator with_bias_gradient(const ReferenceCall& call, Evaluator weight, const AxisSplit& split) {
  const Evaluator bias = element_by_element([=, dy = call.inputs[1]->all()](int, int64_t index) {
    return sum_of(dy, walk_across(split, index)).estimate(call.precision);
  });
  return [bias, weight = std::move(weight)](int output, const Stretch& stretch) {
    (output == 0 ? weight : bias)(0, stretch);
  };
}

}  // namespace tbench
