#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "backends/cuda/nvidia/call.hpp"
#include "backends/cuda/nvidia/cudnn_graph.hpp"
#include "backends/cuda/nvidia/gpu.hpp"

namespace tbench::cuda {

/// Which of cuDNN's engines a graph may have.
enum class Engines {
  any,       ///< down to the slow ones that can do everything
  tuned,     ///< only those that the heuristics rank, since there is another way to do the work
  compiled,  ///< as `tuned`, for work whose engines are all compiled at run time
};

/// Finds engines for a case's graphs, once for graphs that are alike. It must outlive its calls.
class Cudnn {
 public:
  /// `dtype` is the case's: `f32` rules out the engines that would round to TF32.
  Cudnn(const Gpu& gpu, cudaStream_t stream, DType dtype);
  ~Cudnn();

  /// Null where cuDNN has no engine for what `describe` puts into the graph.
  std::unique_ptr<Call> plan(const std::string& label, Engines engines,
                             const std::function<void(CudnnGraph&)>& describe);
  /// What cuDNN said when `plan` last gave null.
  const std::string& last_refusal() const { return last_refusal_; }

 private:
  class Choice;
  class GraphCall;

  void start();

  const Gpu& gpu_;
  cudaStream_t stream_;
  DType dtype_;
  Owned<cudnnHandle_t, cudnnDestroy> handle_;  ///< null for a GPU that is not here
  bool can_compile_ = true;
  std::map<std::string, std::unique_ptr<Choice>> choices_;  ///< by the graph's signature
  std::string last_refusal_;
};

/// Such as "9.19.0".
std::string cudnn_version();

}  // namespace tbench::cuda
