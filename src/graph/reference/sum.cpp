#include "graph/reference/sum.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>

#include "base/random.hpp"
#include "base/vectors.hpp"

namespace tbench {
namespace {

/// Picks terms all along a sum as they go by, and counts the pairs of them that are nearly equal.
class RepetitionSample {
 public:
  explicit RepetitionSample(int64_t terms) : spacing_(std::max<int64_t>(terms / kMost + 1, terms < kMost ? 1 : 4)) {}

  void look_at(int64_t first, std::span<const double> terms) {
    while (next_ < first + std::ssize(terms)) {
      // Zeros, which add no error, get keys that match no other.
      const double term = terms[next_ - first];
      keys_[size_] = term != 0 ? std::bit_cast<uint64_t>(term) >> kIgnoredBits : ~size_;
      // Even steps could fall in with a period of the data.
      next_ = ++size_ * spacing_ + random_.below(spacing_);
    }
  }

  double repetition() const {
    const int equal = with_widest_vectors([&](auto) {
      int pairs = 0;
      for (int one = 1; one < size_; ++one) {
        for (int other = 0; other < one; ++other) pairs += keys_[one] == keys_[other];
      }
      return pairs;
    });
    return equal > kByChance ? std::sqrt(2.0 * equal / (size_ * (size_ - 1))) : 0;
  }

 private:
  static constexpr int kMost = 128;
  static constexpr int kIgnoredBits = 40;  // leaves 12 of the fraction
  static constexpr int kByChance = 5;

  std::array<uint32_t, kMost> keys_;
  int size_ = 0;
  int64_t spacing_;
  int64_t next_ = 0;
  Random random_{0};
};

}  // namespace

Estimate Sum::estimate(const Precision& precision, double factor) const {
  if (!std::isfinite(value)) return {value * factor, 0};
  if (!(magnitude() < FLT_MAX)) return {value * factor, kOpen};
  const double flushed = squares > 0 ? Precision::kFlushed * terms : 0;
  const double error = precision.of_sum(terms) * magnitude() + drift(precision) * peak + flushed;
  return {value * factor, error * std::fabs(factor)};
}

Sum sum_of(int64_t count, const Terms& terms) {
  constexpr int64_t kLeastToDrift = 48;  // the drift of fewer is within the other errors
  std::array<double, Sum::kBlock> room;
  RepetitionSample sample(count);
  Sum sum{.terms = count};
  for (int64_t first = 0; first < count; first += Sum::kBlock) {
    const std::span block(room.data(), std::min(Sum::kBlock, count - first));
    terms(first, block);
    with_widest_vectors([&](auto) {
      double value = 0;
      double squares = 0;
#pragma omp simd reduction(+ : value, squares)
      for (size_t i = 0; i < block.size(); ++i) {
        value += block[i];
        squares += block[i] * block[i];
      }
      sum.value += value;
      sum.squares += squares;
    });
    sum.peak = std::max(sum.peak, std::fabs(sum.value));
    if (count >= kLeastToDrift) sample.look_at(first, block);
  }
  sum.repetition = sample.repetition();
  return sum;
}

void Walk::gather(const Values& values, int64_t first, std::span<double> terms) const {
  values.visit([&](auto all) {
    int64_t run = first / length;
    for (int64_t place = first % length; !terms.empty(); place = 0, ++run) {
      const auto from = all + (start + run * run_stride + place * stride);
      const int64_t count = std::min(length - place, std::ssize(terms));
      for (int64_t i = 0; i < count; ++i) terms[i] = from[i * stride];
      terms = terms.subspan(count);
    }
  });
}

Walk walk_across(const AxisSplit& split, int64_t index) {
  if (split.inner == 1) return {index, split.outer, split.length};
  return {index * split.inner, split.inner, 1, split.outer, split.length * split.inner};
}

Sum sum_of(const Values& values, const Walk& walk) {
  return sum_of(walk.count(), [&](int64_t first, std::span<double> terms) { walk.gather(values, first, terms); });
}

double repetition_of(std::span<const double> terms) {
  RepetitionSample sample(std::ssize(terms));
  sample.look_at(0, terms);
  return sample.repetition();
}

}  // namespace tbench
