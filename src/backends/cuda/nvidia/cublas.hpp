#pragma once

#include <cublasLt.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "backends/cuda/nvidia/call.hpp"
#include "backends/cuda/nvidia/gpu.hpp"

namespace tbench::cuda {

/// d = relu(scale * a b + addend + bias). Matrices are batch x rows x columns, and start where their buffers do.
/// `a` and `b` are row-major or its transpose; `d` and `addend` are row-major. A `d` of `i32` is the plain product.
struct Gemm {
  View a, b, d;
  float scale = 1;
  std::optional<View> addend;
  std::optional<View> bias;  ///< one for each column, in d's dtype
  bool relu = false;
};

/// Finds cuBLASLt's algorithms for a case's products, once for those that are alike. It must outlive its calls.
class Cublas {
 public:
  /// `dtype` is the case's: only `tf32` lets products be rounded.
  Cublas(const Gpu& gpu, DType dtype);
  ~Cublas();

  /// Null where cuBLASLt has no algorithm. It can only tell on a GPU, so for an absent one there always is a call.
  std::unique_ptr<Call> plan(const Gemm& gemm);

 private:
  class Choice;
  class GemmCall;

  const Gpu& gpu_;
  DType dtype_;
  Owned<cublasLtHandle_t, cublasLtDestroy> handle_;
  std::map<std::string, std::unique_ptr<Choice>> choices_;
};

/// Such as "13.1.0".
std::string cublas_version();

}  // namespace tbench::cuda
