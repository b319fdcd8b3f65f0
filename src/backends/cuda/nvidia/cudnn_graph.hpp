#pragma once

// cuDNN's graphs, built by NVIDIA's cudnn-frontend. Its headers are slow to compile, so only one file sees them.

#include <cudnn.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/kernels/view.hpp"
#include "backends/cuda/nvidia/gpu.hpp"
#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/window.hpp"

namespace tbench::cuda {

/// cuDNN, or the frontend on its behalf, will not do this work.
class CudnnRefusal : public Error {
 public:
  using Error::Error;
};

/// In each direction the tensors are named as in the forward one.
struct CudnnConvolution {
  enum class Direction { forward, backward_data, backward_weights };

  Direction direction;
  Window window;
  View x, w, y;
  /// Forwards only: y = activation(x * w + addends).
  std::vector<View> addends;
  std::optional<Function> activation;
};

/// All of four axes. For a gradient, `y` is dy, and `shift` is not read.
struct CudnnNorm {
  enum class Kind { batch, layer, rms };

  Kind kind;
  View x, y, scale;
  std::optional<View> shift;
  /// Both absent where no gradient needs them, and `mean` for `rms`.
  std::optional<View> mean, inverse_deviation;
};

/// Each is batch x heads x tokens x width.
struct CudnnAttention {
  Attention sizes;
  View q, k, v, y;
  std::optional<View> log_sums;  ///< of each query's softmax, for the gradient
};

/// What cuDNN says of one way to run a graph.
struct CudnnEngine {
  enum class Transform { none, winograd_4x4, winograd_6x6, winograd_13x13, fft };

  std::string name;  ///< as cuDNN's logs write it, such as "eng41_k2=3"
  Transform transform = Transform::none;
  bool is_compiled_at_run_time = false;
  bool uses_tensor_cores = false;
  bool narrows_inputs = false;
  bool narrows_sums = false;
  bool adds_in_any_order = false;
};

/// One piece of work, and the engines for it. All arithmetic is in `f32`. Anything here may throw a CudnnRefusal.
class CudnnGraph {
 public:
  /// `handle` is null for a GPU that is not here.
  CudnnGraph(const Gpu& gpu, cudnnHandle_t handle);
  ~CudnnGraph();

  static bool can_fuse(Function activation);

  // Call one of these, once.
  void convolve(const CudnnConvolution& convolution);
  void pool(bool takes_largest, const Window& window, const View& x, const View& y);
  void normalise(const CudnnNorm& norm, float epsilon);
  void normalise_backward(const CudnnNorm& norm, const View& dx, const View& dscale, const std::optional<View>& dshift);
  void attend(const CudnnAttention& attention);
  void attend_backward(const CudnnAttention& attention, const View& dy, const View& dq, const View& dk, const View& dv);

  /// Equal for graphs that differ only in where their tensors lie.
  const std::string& signature() const;
  const std::vector<View>& arguments() const;
  /// Null for other work.
  const CudnnConvolution* convolution() const;

  /// Adds to `engines` those that the heuristics rank, best first, or else the slow ones that can do everything.
  void find_engines(bool as_fallback);
  const std::vector<CudnnEngine>& engines() const;
  /// Makes an engine ready to run, and gives the bytes of its workspace.
  int64_t build(size_t engine);
  /// `addresses` are those of `arguments`.
  void execute(size_t engine, std::span<void* const> addresses, void* workspace) const;

 private:
  class Frontend;
  std::unique_ptr<Frontend> frontend_;
};

/// Such as "1.35.1".
std::string cudnn_frontend_version();

}  // namespace tbench::cuda
