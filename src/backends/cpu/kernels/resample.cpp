#include "backends/cpu/kernels/resample.hpp"

#include <cstring>
#include <memory>

#include "backends/cpu/kernels/row_math.hpp"
#include "base/word.hpp"

namespace tbench::cpu {
namespace {

/// The tensors as lines along the innermost axis that changes. Each place on a line is `inner` neighbouring elements.
class Lines {
 public:
  explicit Lines(std::vector<ResampledAxis> axes) : outer_(std::move(axes)) {
    for (; !outer_.empty() && outer_.back().map.is_identity(); outer_.pop_back()) inner *= outer_.back().inputs;
    if (!outer_.empty()) {
      along = std::move(outer_.back());
      outer_.pop_back();
    }
    for (const ResampledAxis& axis : outer_) count_ *= axis.outputs;
    rooms_.resize(parts_for(count_ * output_size()));
  }

  int64_t input_size() const { return along.inputs * inner; }
  int64_t output_size() const { return along.outputs * inner; }

  /// Calls `visit(line, taps)` for each line of the output, with the lines of the input that it is made of.
  void for_each(const auto& visit) {
    share_out(rooms_.size(), count_, [&](int part, int64_t first, int64_t end) {
      for (int64_t line = first; line < end; ++line) visit(line, taps_of(line, rooms_[part]));
    });
  }

  ResampledAxis along{1, 1, {{0, 1}, {{0, 1}}}};
  int64_t inner = 1;

 private:
  struct alignas(128) Room {
    std::vector<Tap> taps, earlier;
  };

  std::span<const Tap> taps_of(int64_t line, Room& room) const {
    room.taps.assign(1, {0, 1});
    int64_t stride = 1;
    for (auto axis = outer_.rbegin(); axis != outer_.rend(); line /= axis->outputs, stride *= axis++->inputs) {
      if (axis->map.is_identity()) {
        for (Tap& tap : room.taps) tap.from += line % axis->outputs * stride;
        continue;
      }
      std::swap(room.taps, room.earlier);
      room.taps.clear();
      for (const auto& [from, weight] : axis->map[line % axis->outputs]) {
        for (const Tap& tap : room.earlier) room.taps.push_back({from * stride + tap.from, weight * tap.weight});
      }
    }
    return room.taps;
  }

  std::vector<ResampledAxis> outer_;
  int64_t count_ = 1;
  std::vector<Room> rooms_;  ///< one for each thread
};

/// Elements of a line that follow each other in the input too. `from` is negative where they are filled.
struct Segment {
  int64_t from, count;
};

std::vector<Segment> segments_of(const Lines& lines) {
  std::vector<Segment> segments;
  for (int64_t position = 0; position < lines.along.outputs; ++position) {
    const std::span<const Tap> taps = lines.along.map[position];
    const int64_t from = taps.empty() ? -1 : taps[0].from * lines.inner;
    const Segment last = segments.empty() ? Segment{-2, 0} : segments.back();
    if (from != (last.from < 0 ? last.from : last.from + last.count)) segments.push_back({from, 0});
    segments.back().count += lines.inner;
  }
  return segments;
}

template <class Word>
Kernel select_words(const std::shared_ptr<Lines>& lines, const std::byte* fill_bytes, Array x, Array y) {
  Word fill;
  std::memcpy(&fill, fill_bytes, sizeof fill);
  return [=, segments = segments_of(*lines)] {
    lines->for_each([&](int64_t line, std::span<const Tap> taps) {
      Word* to = reinterpret_cast<Word*>(y.data) + line * lines->output_size();
      if (taps.empty()) return void(std::fill_n(to, lines->output_size(), fill));
      const Word* source = reinterpret_cast<const Word*>(x.data) + taps[0].from * lines->input_size();
      for (const auto [from, count] : segments) {
        if (count == 1) {
          *to++ = from < 0 ? fill : source[from];
        } else {
          to = from < 0 ? std::fill_n(to, count, fill) : std::copy_n(source + from, count, to);
        }
      }
    });
  };
}

void blend_along(const Lines& lines, const RowMath& math, const float* from, float* to) {
  constexpr int64_t kWorthVectors = 8;
  const int64_t inner = lines.inner;
  for (int64_t position = 0; position < lines.along.outputs; ++position, to += inner) {
    const std::span<const Tap> taps = lines.along.map[position];
    if (inner >= kWorthVectors && !taps.empty()) {
      math.scale(from + taps[0].from * inner, taps[0].weight, to, inner);
      for (const Tap& tap : taps.subspan(1)) math.add_scaled(from + tap.from * inner, tap.weight, to, inner);
      continue;
    }
    for (int64_t i = 0; i < inner; ++i) {
      float sum = 0;
      for (const Tap& tap : taps) sum += static_cast<float>(tap.weight) * from[tap.from * inner + i];
      to[i] = sum;
    }
  }
}

}  // namespace

Kernel selection_kernel(const std::vector<ResampledAxis>& axes, double fill, Array x, Array y) {
  alignas(8) std::byte stored[8];
  traits_of(y.dtype).store(fill, stored);
  const auto lines = std::make_shared<Lines>(axes);
  return with_word_of(size_of(y.dtype), [&](auto word) { return select_words<decltype(word)>(lines, stored, x, y); });
}

// The outer axes are blended first, as whole lines, and then the places on that line.
Kernel blend_kernel(const std::vector<ResampledAxis>& axes, Array x, Array y) {
  return [=, &math = row_math(), lines = std::make_shared<Lines>(axes)] {
    const int64_t in = lines->input_size();
    const int64_t out = lines->output_size();
    lines->for_each([&](int64_t line, std::span<const Tap> taps) {
      float* mixed = Array::buffer(in, 1);
      if (taps.empty()) math.fill(0, mixed, in);
      for (const Tap& tap : taps)
        (&tap == taps.data() ? math.scale : math.add_scaled)(x.read(tap.from * in, in, 0), tap.weight, mixed, in);
      float* result = y.target(line * out, out, 2);
      blend_along(*lines, math, mixed, result);
      y.commit(line * out, out, result);
    });
  };
}

}  // namespace tbench::cpu
