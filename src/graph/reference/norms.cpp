#include <algorithm>
#include <array>
#include <cfloat>

#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"
#include "graph/reference/ops.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

/// Which elements share statistics and which share a scale. A set is a channel for batchnorm, a group of one
/// image's channels for groupnorm, and else a row.
struct Sets {
  AxisSplit split;  ///< the middle axis counts the sets
  bool scale_follows_set;
  int64_t groups = 1;  ///< so many sets follow each other before the scales repeat
  int64_t pixels = 1;  ///< so many neighbours share a scale

  int64_t channels() const { return groups * split.inner / pixels; }
  int64_t size() const { return split.outer * split.inner; }

  /// The team's threads share the sets.
  void for_each_set(const auto& visit) const {
    in_parallel(split.length, split.length * size(), [&](int64_t first, int64_t end) {
      for (int64_t set = first; set < end; ++set) visit(set);
    });
  }

  /// Calls `visit(set, place, piece)` for each piece of a stretch that lies in one set, from `place` in its row.
  void for_each_piece(const Stretch& stretch, const auto& visit) const {
    for (int64_t done = 0; done < stretch.count;) {
      const int64_t index = stretch.first + done;
      const int64_t count = std::min(split.inner - index % split.inner, stretch.count - done);
      visit(index / split.inner % split.length, index % split.inner,
            Stretch{index, count, stretch.values + done, stretch.errors + done});
      done += count;
    }
  }

  /// Copies a scale or a shift for the elements of a set from `place` on.
  void spread(const Values& parameter, int64_t set, int64_t place, std::span<double> values) const {
    if (scale_follows_set) return void(std::ranges::fill(values, parameter[set]));
    const Walk repeating{set % groups * (split.inner / pixels), pixels, 0, split.inner / pixels, 1};
    (pixels == 1 ? Walk{repeating.start, split.inner} : repeating).gather(parameter, place, values);
  }
};

Sets sets_of(const ReferenceCall& call) {
  const Shape& shape = call.input_shape(0);
  if (call.node.is(OpKind::batchnorm, OpKind::batchnorm_training, OpKind::batchnorm_backward))
    return {split_at(shape, 1), true};
  if (call.node.is(OpKind::groupnorm, OpKind::groupnorm_backward)) {
    const auto [images, channels, pixels] = split_at(shape, 1);
    const int64_t groups = call.node.params.integer("groups");
    return {{1, images * groups, channels / groups * pixels}, false, groups, pixels};
  }
  return {{1, element_count(shape) / shape.back(), shape.back()}, false};
}

using Room = std::array<double, Stretch::kLongest>;

Room gathered(const Values& values, const Stretch& piece) {
  Room room;
  Walk{piece.first, piece.count}.gather(values, 0, std::span(room).first(piece.count));
  return room;
}

struct Moments {
  double mean;
  double inverse_deviation;
  double error;  ///< relative, of both; the mean's is relative to the deviation

  double normalised(double x) const { return (x - mean) * inverse_deviation; }
};

std::vector<Moments> moments_of(const ReferenceCall& call, const Sets& sets, const Values& x) {
  const double epsilon = call.node.params.number("epsilon");
  const bool centred = is_centred(call.node);
  const Precision& precision = call.precision;
  std::vector<Moments> all(sets.split.length);
  sets.for_each_set([&](int64_t set) {
    const Walk walk = walk_across(sets.split, set);
    const Sum sum = centred ? sum_of(x, walk) : Sum{};
    const double mean = sum.value / sets.size();
    const Sum squares = sum_of(sets.size(), [&](int64_t first, std::span<double> terms) {
      walk.gather(x, first, terms);
      for (double& term : terms) term = (term - mean) * (term - mean);
    });
    const double variance = squares.value / sets.size() + epsilon;
    // Moments that are taken in one pass, around 0 or around the first value, cancel where that is far from the mean.
    const double offset = centred ? std::max(std::fabs(mean), std::fabs(x[walk.start] - mean)) : 0;
    const double summing =
        precision.accumulation * std::sqrt(sets.size()) + std::max(sum.drift(precision), squares.drift(precision));
    const bool overflows = !(squares.value + sets.size() * offset * offset < FLT_MAX);
    const double error = precision.rounding + summing * (1 + offset * offset / variance) +
                         3 * precision.of_first_input * std::fabs(mean) / std::sqrt(variance) +
                         Precision::kFlushed / variance;
    all[set] = {mean, 1 / std::sqrt(variance), overflows ? kOpen : error};
  });
  return all;
}

/// dx = (g - mean(g) - n * mean(g * n)) / deviation, where g = dy * scale and n is the normalised x.
class NormGradients {
 public:
  explicit NormGradients(const ReferenceCall& call)
      : precision_(call.precision),
        centred_(is_centred(call.node)),
        sets_(sets_of(call)),
        x_(call.inputs[0]->all()),
        scale_(call.inputs[1]->all()),
        dy_(call.inputs.back()->all()),
        moments_(moments_of(call, sets_, x_)),
        sums_(sets_.split.length) {
    sets_.for_each_set([&](int64_t set) {
      if (sets_.scale_follows_set) {
        moments_[set].mean = call.inputs[2]->at(set).value;
        moments_[set].inverse_deviation = call.inputs[3]->at(set).value;
      }
      sums_[set] = sums_over(walk_across(sets_.split, set), set, 0);
    });
    for (const Moments& moments : moments_) largest_moment_error_ = std::max(largest_moment_error_, moments.error);
  }

  void operator()(int output, const Stretch& stretch) const {
    if (output == 0) return sets_.for_each_piece(stretch, std::bind_front(&NormGradients::fill_dx, this));
    for (int64_t i = 0; i < stretch.count; ++i) stretch.set(i, of_parameter(output, stretch.first + i));
  }

 private:
  struct Sums {
    Sum plain;
    Sum weighted;  ///< by the normalised x
  };

  /// Of dy over a set, times the scale where that differs within the set. With no set, over one channel of `group`.
  Sums sums_over(const Walk& walk, std::optional<int64_t> set, int64_t group) const {
    const auto plain = [&](int64_t first, std::span<double> terms) {
      walk.gather(dy_, first, terms);
      if (set) apply_scales(*set, first, terms);
    };
    const auto weighted = [&](int64_t first, std::span<double> terms) {
      plain(first, terms);
      Room x;
      walk.gather(x_, first, std::span(x).first(terms.size()));
      if (set) {
        const Moments moments = moments_[*set];
        for (size_t i = 0; i < terms.size(); ++i) terms[i] *= moments.normalised(x[i]);
      } else {
        for (size_t i = 0; i < terms.size(); ++i)
          terms[i] *= moments_[(first + i) / sets_.pixels * sets_.groups + group].normalised(x[i]);
      }
    };
    return {sum_of(walk.count(), std::ref(plain)), sum_of(walk.count(), std::ref(weighted))};
  }

  void apply_scales(int64_t set, int64_t place, std::span<double> values) const {
    if (sets_.scale_follows_set) return;
    Room scales;
    sets_.spread(scale_, set, place, std::span(scales).first(values.size()));
    for (size_t i = 0; i < values.size(); ++i) values[i] *= scales[i];
  }

  Estimate of_parameter(int output, int64_t index) const {
    const bool of_set = sets_.scale_follows_set;
    const Walk column = walk_across({sets_.split.length / sets_.groups, sets_.channels(), sets_.pixels}, index);
    if (output == 2) return (of_set ? sums_[index].plain : sum_of(dy_, column)).estimate(precision_);
    const auto [plain, weighted] =
        of_set ? sums_[index] : sums_over(column, std::nullopt, index * sets_.groups / sets_.channels());
    const double moment_error = of_set ? moments_[index].error : largest_moment_error_;
    const Estimate sum = weighted.estimate(precision_);
    const double drift = plain.drift(precision_) * plain.peak;
    return {sum.value, sum.error + moment_error * (plain.magnitude() + std::fabs(sum.value)) + drift};
  }

  void fill_dx(int64_t set, int64_t place, const Stretch& piece) const {
    const auto& [plain, weighted] = sums_[set];
    const Moments moments = moments_[set];
    const double factor = moments.inverse_deviation * (sets_.scale_follows_set ? scale_[set] : 1);
    const double mean_plain = centred_ ? plain.value / sets_.size() : 0;
    const double mean_weighted = weighted.value / sets_.size();
    const double drift = plain.drift(precision_) * plain.peak + weighted.drift(precision_) * weighted.peak;
    const double of_means =
        (moments.error * (plain.magnitude() + 3 * weighted.magnitude()) + drift) / sets_.size() + Precision::kFlushed;
    const Room x = gathered(x_, piece);
    Room g = gathered(dy_, piece);
    apply_scales(set, place, std::span(g).first(piece.count));
    with_widest_vectors([=, &x, &g](auto) {
      for (int64_t i = 0; i < piece.count; ++i) {
        const double n = moments.normalised(x[i]);
        piece.set(i, {(g[i] - mean_plain - n * mean_weighted) * factor,
                      (moments.error * std::fabs(g[i]) + (1 + std::fabs(n)) * of_means) * std::fabs(factor)});
      }
    });
  }

  Precision precision_;
  bool centred_;
  Sets sets_;
  Values x_, scale_, dy_;
  std::vector<Moments> moments_;
  std::vector<Sums> sums_;
  double largest_moment_error_ = 0;
};

}  // namespace

Evaluator stored_batchnorm_reference(const ReferenceCall& call) {
  const Sets sets = sets_of(call);
  struct Channel {
    double factor, mean, shift;
  };
  std::vector<Channel> channels;
  for (int64_t channel = 0; channel < sets.split.length; ++channel) {
    const auto input = [&](int index) { return call.inputs[index]->at(channel).value; };
    channels.push_back({input(1) / std::sqrt(input(4) + call.node.params.number("epsilon")), input(3), input(2)});
  }
  return [=, rounding = call.precision.rounding](int, const Stretch& stretch) {
    call.inputs[0]->read(stretch);
    sets.for_each_piece(stretch, [&](int64_t set, int64_t, const Stretch& piece) {
      with_widest_vectors([=, channel = channels[set]](auto) {
        const auto [factor, mean, shift] = channel;
        const double others = 2 * std::hypot(mean * factor, shift);
        for (int64_t i = 0; i < piece.count; ++i) {
          const double value = (piece.values[i] - mean) * factor + shift;
          const double size = std::fabs(value) + 2 * std::fabs(piece.values[i] * factor) + others;
          piece.set(i, {value, piece.errors[i] * std::fabs(factor) + (size < INFINITY ? rounding * size : 0)});
        }
      });
    });
  };
}

Evaluator norm_reference(const ReferenceCall& call) {
  const Sets sets = sets_of(call);
  const Values x = call.inputs[0]->all();
  const Values scales = call.inputs[1]->all();
  const auto shifts = is_centred(call.node) ? std::optional(call.inputs[2]->all()) : std::nullopt;
  return shared_by_threads([=, all_moments = moments_of(call, sets, x)](int output, const Stretch& stretch) {
    for (int64_t i = 0; output != 0 && i < stretch.count; ++i) {
      const auto [mean, inverse, error] = all_moments[stretch.first + i];
      stretch.set(i, output == 1 ? Estimate{mean, error * (std::fabs(mean) + 1 / inverse)}
                                 : Estimate{inverse, error * inverse});
    }
    if (output != 0) return;
    sets.for_each_piece(stretch, [&](int64_t set, int64_t place, const Stretch& piece) {
      const Room values = gathered(x, piece);
      // Until they are overwritten, the values hold the scales and the errors the shifts.
      sets.spread(scales, set, place, std::span(piece.values, piece.count));
      std::fill_n(piece.errors, piece.count, 0);
      if (shifts) sets.spread(*shifts, set, place, std::span(piece.errors, piece.count));
      with_widest_vectors([&, piece, moments = all_moments[set]](auto) {
        for (int64_t i = 0; i < piece.count; ++i) {
          const auto [scale, shift] = piece[i];
          const double n = moments.normalised(values[i]);
          piece.set(i, {n * scale + shift, moments.error * ((std::fabs(n) + 1) * std::fabs(scale) + std::fabs(shift))});
        }
      });
    });
  });
}

Evaluator norm_backward_reference(const ReferenceCall& call) { return shared_by_threads(NormGradients(call)); }

}  // namespace tbench::ops
