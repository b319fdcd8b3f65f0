#pragma once

#include <string>
#include <vector>

#include "backends/cpu/layouts.hpp"

namespace tbench::cpu {

/// One matrix of a product, as it is used. `transposed` says that it is stored columns x rows.
struct Matrix {
  int64_t rows, columns;
  DType dtype;
  bool transposed = false;
};

/// A oneDNN product of one shape that each thread of the team calls by itself, on matrices of its own.
class Gemm {
 public:
  /// c = a * b, or c += a * b.
  Gemm(const Matrix& a, const Matrix& b, DType c, bool accumulate);

  int64_t scratch_bytes() const { return descriptor_.scratchpad_desc().get_size(); }
  std::string name() const { return descriptor_.impl_info_str(); }

  /// Generates the code.
  void prepare(int threads);
  void run(int thread, void* a, void* b, void* c, void* scratch) const;

 private:
  struct Caller {
    dnnl::stream stream;
    std::vector<dnnl::memory> memories;
  };

  dnnl::matmul::primitive_desc descriptor_;
  dnnl::matmul primitive_;
  std::vector<Caller> callers_;
};

}  // namespace tbench::cpu
