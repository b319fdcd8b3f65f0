// A block of tiles is transformed into one matrix for each place of a tile. Each of those is multiplied with that place
// of the filters, and the results are transformed back.
#include "backends/cpu/tiled/winograd.hpp"

#include <algorithm>
#include <vector>

#include "backends/cpu/tiled/winograd_math.hpp"

namespace tbench::cpu {
namespace {

constexpr int kTaps = 9;

/// Apart by an odd number of cache lines, so that the places of a tile don't compete for one set of the cache.
int64_t spaced(int64_t floats) { return ((floats + 15) / 16 | 1) * 16; }

/// One matrix of tiles x channels for each place.
struct Spread {
  Spread(float* first, int64_t tiles, int64_t channels)
      : first(first),
        channels(channels),
        row_stride(tile_math().padded(channels)),
        stride(spaced(tiles * row_stride)) {}

  float* at(int64_t place, int64_t tile = 0) const { return first + place * stride + tile * row_stride; }

  float* first;
  int64_t channels, row_stride, stride;
};

/// Both sides of a block.
struct Spreads {
  Spreads(const Winograd& sizes, float* room, int64_t tiles)
      : x(room, tiles, sizes.x.channels), y(x.at(sizes.places()), tiles, sizes.y.channels) {}

  static int64_t size(const Winograd& sizes, int64_t tiles) {
    return sizes.places() *
           (Spread(nullptr, tiles, sizes.x.channels).stride + Spread(nullptr, tiles, sizes.y.channels).stride);
  }

  Spread x, y;
};

/// Calls `visit(place, pixel)` for a square from a tile's corner on. `pixel` counts over all images, and is negative
/// outside them.
void for_each_pixel(const Winograd& sizes, int64_t tile, bool of_inputs, const auto& visit) {
  const Winograd::Side& side = of_inputs ? sizes.x : sizes.y;
  const int length = sizes.tile + (of_inputs ? 2 : 0);
  const int64_t line = tile / sizes.tiles_across();
  const int64_t image = line / sizes.tiles_down();
  const int64_t top = line % sizes.tiles_down() * sizes.tile - (of_inputs ? sizes.pad_top : 0);
  const int64_t left = tile % sizes.tiles_across() * sizes.tile - (of_inputs ? sizes.pad_left : 0);
  int place = 0;
  for (int64_t row = top; row < top + length; ++row) {
    for (int64_t column = left; column < left + length; ++column) {
      const bool is_inside = row >= 0 && row < side.height && column >= 0 && column < side.width;
      visit(place++, is_inside ? (image * side.height + row) * side.width + column : -1);
    }
  }
}

/// The tiles from `first` on, which are the rows of a Spread from 0 on.
struct TileBlock {
  int64_t first, count;
};

class Transformer {
 public:
  explicit Transformer(const Winograd& sizes) : sizes_(sizes), zeros_(std::max(sizes.x.channels, sizes.y.channels)) {}

  void spread(const float* pixels, bool are_inputs, int64_t tile, const Spread& to, int64_t row) const {
    Patch patch;
    patch.channels = to.channels;
    patch.from_ahead = 2 * sizes_.tile * to.channels;
    for_each_pixel(sizes_, tile, are_inputs, [&](int place, int64_t pixel) {
      patch.from[place] = pixel < 0 ? zeros_.data() : pixels + pixel * to.channels;
    });
    for (int64_t place = 0; place < sizes_.places(); ++place) patch.to[place] = to.at(place, row);
    (are_inputs ? math_.from_inputs : math_.from_outputs)(patch);
  }

  void gather(const Spread& from, int64_t row, int64_t tile, float* y, int64_t y_stride, const Finish& finish) const {
    Patch patch;
    patch.channels = from.channels;
    patch.to_ahead = sizes_.tile * y_stride;
    patch.finish = finish;
    for (int64_t place = 0; place < sizes_.places(); ++place) patch.from[place] = from.at(place, row);
    float* const dropped = Array::buffer(from.channels, 2);
    for_each_pixel(sizes_, tile, false, [&](int place, int64_t pixel) {
      patch.to[place] = pixel < 0 ? dropped : y + pixel * y_stride;
      patch.addends[place] = pixel < 0 || finish.addend == nullptr ? zeros_.data() : finish.from(pixel, 0).addend;
    });
    math_.to_outputs(patch);
    if (finish.program == nullptr) return;
    for_each_pixel(sizes_, tile, false, [&](int place, int64_t pixel) {
      if (pixel >= 0) finish.from(pixel, 0).run_program(patch.to[place], y_stride, 1, from.channels);
    });
  }

 private:
  Winograd sizes_;
  const WinogradMath& math_ = winograd_math(sizes_.tile);
  std::vector<float> zeros_;
};

/// How the tiles are cut into blocks, and who works on them.
struct Blocking {
  int64_t tiles;
  int parts;
  /// Whether all threads work on each block. That spares each of them the reading of all filters.
  bool is_shared;
};

int64_t even_block(int64_t tiles, int64_t most) {
  const int64_t rows = tile_math().rows;
  const int64_t blocks = (tiles + most - 1) / most;
  return std::min(tiles, ((tiles + blocks - 1) / blocks + rows - 1) / rows * rows);
}

/// Each block passes over all filters again. Where those stay in a cache, a block is kept so small that it does too.
bool has_small_filters(const Winograd& sizes) { return sizes.filters_size() < (1 << 20); }

Blocking blocking_of(const Winograd& sizes) {
  const int64_t most = has_small_filters(sizes) ? 48 : 96;
  const int parts = parts_for_products(sizes.multiply_adds());
  const bool is_shared = parts > 1 && sizes.tiles() < parts * most * 2 / 3;
  return {even_block(is_shared ? sizes.tiles() : (sizes.tiles() + parts - 1) / parts, most), parts, is_shared};
}

int64_t gradient_block_of(const Winograd& sizes) {
  return even_block(sizes.tiles(), has_small_filters(sizes) ? 96 : 256);
}

void for_each_of(int parts, int64_t count, const auto& visit) {
  share_out(parts, count, [&visit](int, int64_t first, int64_t end) {
    for (; first < end; ++first) visit(first);
  });
}

int64_t place_stride_of(const Winograd& sizes) { return spaced(packed_size(sizes.x.channels, sizes.y.channels)); }

}  // namespace

int64_t Winograd::filters_size() const { return places() * place_stride_of(*this); }

// The taps are packed first. Their transform is then the same for every element.
void Winograd::transform_filters(const StridedMatrix& first_tap, int64_t tap_stride, float* to) const {
  constexpr int64_t kRowsAtOnce = 32;
  const TileMath& math = tile_math();
  const int64_t pieces = (x.channels + kRowsAtOnce - 1) / kRowsAtOnce;
  const int64_t panels = (y.channels + math.panel_width - 1) / math.panel_width;
  for_each_of(parts_for(filters_size()), panels * pieces, [&](int64_t task) {
    const int64_t row = task % pieces * kRowsAtOnce;
    const int64_t column = task / pieces * math.panel_width;
    const int64_t rows = std::min(kRowsAtOnce, x.channels - row);
    const int64_t columns = std::min(math.panel_width, y.channels - column);
    Patch patch;
    patch.channels = rows * math.padded(columns);
    float* taps = Array::buffer(kTaps * spaced(patch.channels), 2);
    for (int tap = 0; tap < kTaps; ++tap, taps += spaced(patch.channels)) {
      StridedMatrix matrix = first_tap.from(row, column);
      matrix.first += tap * tap_stride;
      math.pack(matrix, rows, columns, taps);
      patch.from[tap] = taps;
    }
    for (int64_t place = 0, stride = place_stride_of(*this); place < places(); ++place)
      patch.to[place] = to + place * stride + column * x.channels + row * math.padded(columns);
    winograd_math(tile).from_filter(patch);
  });
}

int64_t Winograd::room_size() const {
  const Blocking blocking = blocking_of(*this);
  return Spreads::size(*this, blocking.tiles) * (blocking.is_shared ? 1 : blocking.parts);
}

Kernel Winograd::convolve(const float* inputs, const float* filters, float* outputs, int64_t y_stride,
                          const Finish& finish, float* room) const {
  const Blocking blocking = blocking_of(*this);
  const auto do_block = [=, *this, transformer = Transformer(*this), stride = place_stride_of(*this)](
                            TileBlock block, const Spreads& spreads, int parts) {
    for_each_of(parts, block.count,
                [&](int64_t row) { transformer.spread(inputs, true, block.first + row, spreads.x, row); });
    for_each_of(parts, places(), [&](int64_t place) {
      multiply({block.count, y.channels, x.channels, LeftFactor::of({spreads.x.at(place), spreads.x.row_stride}),
                RightFactor{{filters + place * stride}, x.channels, y.channels, place + 1 < places()},
                spreads.y.at(place), spreads.y.row_stride});
    });
    for_each_of(parts, block.count,
                [&](int64_t row) { transformer.gather(spreads.y, row, block.first + row, outputs, y_stride, finish); });
  };
  const auto share = [=, *this](int part, int64_t first, int64_t end) {
    const Spreads spreads(*this, room + part * Spreads::size(*this, blocking.tiles), blocking.tiles);
    for (; first < end; first += blocking.tiles)
      do_block({first, std::min(blocking.tiles, end - first)}, spreads, blocking.is_shared ? blocking.parts : 1);
  };
  return std::bind_front(share_out, blocking.is_shared ? 1 : blocking.parts, tiles(), std::function(share));
}

int64_t Winograd::gradient_room_size() const { return Spreads::size(*this, gradient_block_of(*this)) + filters_size(); }

Kernel Winograd::filter_gradient(const float* inputs, const float* dy, float* gradient, float* room) const {
  const int64_t block = gradient_block_of(*this);
  return [=, *this, transformer = Transformer(*this), spreads = Spreads(*this, room, block),
          sums = Spread(room + Spreads::size(*this, block), x.channels, y.channels),
          parts = parts_for_products(multiply_adds())] {
    for (int64_t first = 0; first < tiles(); first += block) {
      const int64_t count = std::min(block, tiles() - first);
      for_each_of(parts, count, [&](int64_t row) {
        transformer.spread(inputs, true, first + row, spreads.x, row);
        transformer.spread(dy, false, first + row, spreads.y, row);
      });
      for_each_of(parts, places(), [&](int64_t place) {
        multiply({x.channels, y.channels, count, LeftFactor::of({spreads.x.at(place), 1, spreads.x.row_stride}),
                  RightFactor{{spreads.y.at(place), spreads.y.row_stride}}, sums.at(place), sums.row_stride,
                  first > 0});
      });
    }
    for_each_of(parts, x.channels, [&](int64_t channel) {
      Patch patch;
      patch.channels = y.channels;
      for (int64_t place = 0; place < places(); ++place) patch.from[place] = sums.at(place, channel);
      for (int tap = 0; tap < kTaps; ++tap) patch.to[tap] = gradient + (tap * x.channels + channel) * y.channels;
      winograd_math(tile).to_filter(patch);
    });
  };
}

}  // namespace tbench::cpu
