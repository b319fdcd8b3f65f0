#pragma once

// A GPU on the host, for tests only. It stands in for NVIDIA's libraries behind their own headers, so the module runs
// unchanged, and each call computes from just the dimensions, strides and pointers that it was given.
// It proves wiring, layouts, aliasing and order. It cannot prove that a real library reads them the same way.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/dtype.hpp"

namespace tbench::simulator {

/// One of cuDNN's, for every graph.
struct Engine {
  double microseconds;
  int64_t workspace_bytes = 0;
  std::vector<int> notes;  ///< numerical
  bool launches = true;
  /// The share by which a convolution's elements are off, up and down in turns. With `varies`, it differs each time.
  double error = 0;
  bool varies = false;
  /// What it takes longer on other values than zeros, as a GPU does at its power limit.
  double microseconds_for_values = 0;
};
/// In the heuristics' order, which is not that of their speed.
std::vector<Engine> usual_engines();

/// Names a folder that stands for a server. Its files `exclusive` and `second-gpu-is-slow` make it so, and a process
/// uses GPU N while it holds a lock on a file `user-of-N-...` there.
constexpr const char* kServerVariable = "SIMULATED_SERVER";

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
  double sum_microseconds = 7;
  std::vector<Engine> engines = usual_engines();
  /// As an Engine's, for cuBLASLt's fastest algorithm.
  double fastest_product_error = 0;
  size_t cudnn_version = 91900;
  /// The GPUs are MIG instances, and this many processes use their cards' other instances.
  bool is_mig = false;
  int users_of_other_instances = 0;
  /// As a mask.
  uint64_t cpus_beside_gpu = ~uint64_t{0};
};

struct Counters {
  int64_t graphs_recorded = 0;
  int64_t graph_launches = 0;
  int64_t cleared_bytes = 0;
  int64_t throttle_readings = 0;
  int64_t bytes_to_host = 0;
  int64_t holds_of_all_streams = 0;
  int64_t cudnn_tensors_in_last_call = 0;
  /// The CPUs, as a mask, that the thread which last pinned memory could run on.
  uint64_t cpus_of_pinning = 0;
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

/// Larger work only takes its time: no test reads it, and measuring a GPU's peaks would take minutes.
constexpr double kMostComputed = 1e9;
constexpr unsigned kMostBlocksRun = 4096;

// For the parts of the simulator.

Counters& counters_to_change();
void forget_queued_work();

bool server_has(const std::string& file);
double slowness_of_gpu();
int users_of(int gpu);
/// False if the GPU is exclusive, and taken.
bool start_using(int gpu);

/// Queues work on the stream, or adds it to the graph that is being captured. It runs once somebody waits for it.
void submit(const void* stream, double microseconds, std::function<void()> work);
bool is_capturing();
void spend_on_host(double microseconds);
/// From within submitted work.
void spend_on_gpu(double microseconds);
/// Whether the bytes lie within one allocation on the device.
bool is_on_device(const void* first, int64_t bytes);
void count_throttle_reading();

double load_element(const void* tensor, DType dtype, int64_t index);
void store_element(void* tensor, DType dtype, int64_t index, double value);
/// As a tensor core sees an `f32`.
double as_tf32(double value);

}  // namespace tbench::simulator
