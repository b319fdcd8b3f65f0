// cuBLASLt: a column-major product with its epilogues.
#include <cublasLt.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "simulator.hpp"

namespace tbench::simulator {
namespace {

/// Of the algorithms, in the heuristic's order.
constexpr double kMicroseconds[] = {40, 10, 25};

/// A descriptor of any kind. Those of a layout and of an operation start with what they were created with.
struct Settable {
  std::map<int, int64_t> attributes;

  int64_t get(int name, int64_t otherwise = 0) const {
    return attributes.contains(name) ? attributes.at(name) : otherwise;
  }
};

const Settable& settable(const void* handle) { return *static_cast<const Settable*>(handle); }

template <class Handle>
cublasStatus_t create(Handle* handle, std::map<int, int64_t> attributes = {}) {
  *handle = reinterpret_cast<Handle>(new Settable{std::move(attributes)});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy(void* handle) {
  delete &settable(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set(void* handle, int name, const void* value, size_t bytes, bool takes_eight_bytes) {
  if (bytes != (takes_eight_bytes ? 8 : 4)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&(static_cast<Settable*>(handle)->attributes[name] = 0), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

struct Matrix {
  Matrix(const void* memory, const Settable& layout, bool transposed = false)
      : memory(const_cast<void*>(memory)),
        rows(layout.get(CUBLASLT_MATRIX_LAYOUT_ROWS)),
        columns(layout.get(CUBLASLT_MATRIX_LAYOUT_COLS)),
        column_stride(layout.get(CUBLASLT_MATRIX_LAYOUT_LD)),
        batch(layout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1)),
        batch_stride(layout.get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)),
        is_valid(column_stride >= rows && reinterpret_cast<uintptr_t>(memory) % 256 == 0) {
    const int64_t type = layout.get(CUBLASLT_MATRIX_LAYOUT_TYPE);
    dtype = std::map<int64_t, DType>{{CUDA_R_32F, DType::f32},    {CUDA_R_16F, DType::f16}, {CUDA_R_16BF, DType::bf16},
                                     {CUDA_R_8F_E4M3, DType::f8}, {CUDA_R_8I, DType::i8},   {CUDA_R_32I, DType::i32}}
                .at(type);
    if (!transposed) return;
    std::swap(rows, columns);
    std::swap(row_stride, column_stride);
  }

  int64_t index(int64_t item, int64_t row, int64_t column) const {
    return item * batch_stride + row * row_stride + column * column_stride;
  }
  double at(int64_t item, int64_t row, int64_t column) const {
    return load_element(memory, dtype, index(item, row, column));
  }

  void* memory;
  int64_t rows, columns, column_stride, batch, batch_stride;
  bool is_valid;
  int64_t row_stride = 1;
  DType dtype = DType::f32;
};

void multiply(const Settable& operation, double alpha, const Matrix& a, const Matrix& b, double beta, const Matrix& c,
              const Matrix& d) {
  const bool rounds = operation.get(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == CUBLAS_COMPUTE_32F_FAST_TF32;
  const int64_t epilogue = operation.get(CUBLASLT_MATMUL_DESC_EPILOGUE);
  const auto* bias = reinterpret_cast<const void*>(operation.get(CUBLASLT_MATMUL_DESC_BIAS_POINTER));  // NOLINT
  for (int64_t element = 0; element < d.batch * d.rows * d.columns; ++element) {
    const int64_t row = element % d.rows;
    const int64_t column = element / d.rows % d.columns;
    const int64_t item = element / d.rows / d.columns;
    double sum = 0;
    for (int64_t k = 0; k < a.columns; ++k) {
      const double left = a.at(item, row, k);
      const double right = b.at(item, k, column);
      sum += rounds ? as_tf32(left) * as_tf32(right) : left * right;
    }
    sum = alpha * sum + (beta != 0 ? beta * c.at(item, row, column) : 0);
    if ((epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) sum += load_element(bias, d.dtype, row);
    if ((epilogue & CUBLASLT_EPILOGUE_RELU) != 0) sum = std::max(sum, 0.0);
    store_element(d.memory, d.dtype, d.index(item, row, column), sum);
  }
}

}  // namespace
}  // namespace tbench::simulator

using namespace tbench::simulator;

size_t cublasLtGetVersion() { return 0; }
const char* cublasLtGetStatusString(cublasStatus_t /*status*/) { return "simulated error"; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(handle); }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) { return create(preference); }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) { return destroy(preference); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy(layout); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) { return destroy(operation); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return create(layout, {{CUBLASLT_MATRIX_LAYOUT_TYPE, type},
                         {CUBLASLT_MATRIX_LAYOUT_ROWS, rows},
                         {CUBLASLT_MATRIX_LAYOUT_COLS, columns},
                         {CUBLASLT_MATRIX_LAYOUT_LD, leading}});
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  return scale == (compute == CUBLAS_COMPUTE_32I ? CUDA_R_32I : CUDA_R_32F)
             ? create(operation, {{CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute}})
             : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name,
                                                const void* value, size_t bytes) {
  return set(layout, name, value, bytes, name == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name,
                                              const void* value, size_t bytes) {
  return set(operation, name, value, bytes, name == CUBLASLT_MATMUL_DESC_BIAS_POINTER);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t name, const void* value,
                                                    size_t bytes) {
  return set(preference, name, value, bytes, name == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t /*a*/, cublasLtMatrixLayout_t /*b*/,
                                              cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t /*d*/,
                                              cublasLtMatmulPreference_t /*preference*/, int most,
                                              cublasLtMatmulHeuristicResult_t results[], int* count) {
  const bool has_epilogue = settable(operation).get(CUBLASLT_MATMUL_DESC_EPILOGUE) != CUBLASLT_EPILOGUE_DEFAULT;
  if (has_epilogue && !settings().libraries_fuse) return CUBLAS_STATUS_NOT_SUPPORTED;
  *count = std::min<int>(most, std::size(kMicroseconds));
  for (int index = 0; index < *count; ++index) results[index] = {.algo = {{static_cast<uint64_t>(index)}}};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t name, void* value,
                                                    size_t /*bytes*/, size_t* /*written*/) {
  *static_cast<uint32_t*>(value) = name == CUBLASLT_ALGO_CONFIG_ID ? algorithm->data[0] : 0;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t descriptor, const void* alpha,
                              const void* a_memory, cublasLtMatrixLayout_t a_layout, const void* b_memory,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c_memory,
                              cublasLtMatrixLayout_t c_layout, void* d_memory, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t workspace_bytes,
                              cudaStream_t stream) {
  const Settable& operation = settable(descriptor);
  const Matrix a(a_memory, settable(a_layout), operation.get(CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T);
  const Matrix b(b_memory, settable(b_layout), operation.get(CUBLASLT_MATMUL_DESC_TRANSB) == CUBLAS_OP_T);
  const Matrix c(c_memory, settable(c_layout));
  const Matrix d(d_memory, settable(d_layout));
  const bool fits = a.rows == d.rows && b.columns == d.columns && a.columns == b.rows && a.batch == d.batch &&
                    b.batch == d.batch && a.dtype == b.dtype && (d.dtype == a.dtype || size_of(d.dtype) == 4);
  const bool is_whole = operation.get(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == CUBLAS_COMPUTE_32I;
  const bool suits_bytes = a.column_stride == 1 && b.row_stride == 1 && (a.rows | a.columns | b.columns) % 16 == 0;
  if (is_whole != (a.dtype == tbench::DType::i8) || (size_of(a.dtype) == 1 && !suits_bytes))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  if (!fits || !a.is_valid || !b.is_valid || !c.is_valid || !d.is_valid || !is_on_device(workspace, workspace_bytes)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const double error = algorithm->data[0] == 1 ? settings().fastest_product_error : 0;
  submit(stream, kMicroseconds[algorithm->data[0]],
         [=, scale = is_whole ? *static_cast<const int32_t*>(alpha) : *static_cast<const float*>(alpha),
          keep = *static_cast<const float*>(beta)] {
           if (settings().computes && 1.0 * d.batch * d.rows * d.columns * a.columns <= kMostComputed)
             multiply(operation, scale * (1 + error), a, b, keep, c, d);
         });
  return CUBLAS_STATUS_SUCCESS;
}
