#pragma once

// A GPU on the host, for tests only. It stands in for NVIDIA's libraries behind their own headers, so the module runs
// unchanged, and each call computes from just the dimensions, strides and pointers that it was given.
// It proves wiring, layouts, aliasing and order. It cannot prove that a real library reads them the same way.

#include <cstdint>
#include <functional>

#include "base/dtype.hpp"

namespace tbench::simulator {

struct Settings {
  int gpus = 2;
  /// With few, small tensors are enough to fill the GPU; with many, blocks share their rows.
  int multiprocessors = 132;
  int64_t free_bytes = int64_t{4} << 30;
  /// False leaves only lone convolutions with even padding, and products without an epilogue.
  bool libraries_fuse = true;
  bool captures = true;
  /// False makes kernels only take their time, which saves tuning from computing everything many times.
  bool computes = true;
  uint64_t throttle_reasons = 0;
  /// Another rank has died: the stream never gets further.
  bool link_is_down = false;
  /// NCCL refuses each sum that a CUDA graph would hold.
  bool sums_are_captured = true;
};

struct Counters {
  int64_t graphs_recorded = 0;
  int64_t graph_launches = 0;
  int64_t cleared_bytes = 0;
  int64_t throttle_readings = 0;
  int device = 0;
};

Settings& settings();
Counters counters();
void reset();

/// What each piece of work adds to the GPU's clock, in microseconds.
constexpr double kKernelTime = 2;
constexpr double kCopyTime = 7;
/// What the host spends before the work reaches the GPU, which idles unless it has something else to do.
constexpr double kGraphLaunchTime = 10;
constexpr double kCudnnCallTime = 100;

// For the parts of the simulator.

/// Queues work on the stream, or adds it to the graph that is being captured. It runs once somebody waits for it.
void submit(const void* stream, double microseconds, std::function<void()> work);
bool is_capturing();
void spend_on_host(double microseconds);
/// Whether the bytes lie within one allocation on the device.
bool is_on_device(const void* first, int64_t bytes);
void count_throttle_reading();

double load_element(const void* tensor, DType dtype, int64_t index);
void store_element(void* tensor, DType dtype, int64_t index, double value);
/// As a tensor core sees an `f32`.
double as_tf32(double value);

}  // namespace tbench::simulator
