// cuBLASLt is column-major, and sees a row-major matrix as its transpose. So it is asked for d' = b' a'.
#include "backends/cuda/nvidia/cublas.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tbench::cuda {
namespace {

/// What NVIDIA recommends for Hopper. The default of 0 rules out its best kernels.
constexpr uint64_t kWorkspaceBytes = 32 << 20;
constexpr int kCandidates = 8;

using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
using Operation = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;

void check_cublas(cublasStatus_t status, std::string_view call) {
  if (status != CUBLAS_STATUS_SUCCESS) throw Error("{} failed: {}", call, cublasLtGetStatusString(status));
}

/// cuBLASLt checks the size of each value, so its type must be the documented one.
template <class Object, class Attribute, class T>
void set(cublasStatus_t (*setter)(Object, Attribute, const void*, size_t), Object object, Attribute name, T value) {
  check_cublas(setter(object, name, static_cast<const void*>(&value), sizeof(T)), "setting an attribute of cuBLASLt");
}

cudaDataType_t data_type(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::tf32:
      return CUDA_R_32F;
    case DType::bf16:
      return CUDA_R_16BF;
    case DType::f16:
      return CUDA_R_16F;
    case DType::f8:
      return CUDA_R_8F_E4M3;
    case DType::i8:
      return CUDA_R_8I;
    case DType::i32:
      return CUDA_R_32I;
    case DType::i16:
    case DType::i64:
    case DType::u8:
    case DType::u16:
    case DType::u32:
    case DType::boolean:
      break;
  }
  throw Unsupported("cuBLAS is given no tensors of {}", name_of(dtype));
}

bool is_row_major(const View& matrix) { return matrix.strides[2] == 1 && matrix.strides[1] >= matrix.shape[2]; }

Layout layout_of(const View& matrix) {
  const int inner = is_row_major(matrix) ? 2 : 1;
  const int outer = 3 - inner;
  cublasLtMatrixLayout_t layout = nullptr;
  check_cublas(cublasLtMatrixLayoutCreate(&layout, data_type(matrix.dtype), matrix.shape[inner], matrix.shape[outer],
                                          matrix.strides[outer]),
               "cublasLtMatrixLayoutCreate");
  Layout owned(layout);
  if (matrix.shape[0] > 1) {
    set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        static_cast<int32_t>(matrix.shape[0]));
    set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.strides[0]);
  }
  return owned;
}

Operation operation_of(const Gemm& gemm, DType dtype) {
  cublasLtMatmulDesc_t operation = nullptr;
  const bool is_whole = gemm.d.dtype == DType::i32;
  const cublasComputeType_t of_floats = dtype == DType::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  check_cublas(cublasLtMatmulDescCreate(&operation, is_whole ? CUBLAS_COMPUTE_32I : of_floats,
                                        is_whole ? CUDA_R_32I : CUDA_R_32F),
               "cublasLtMatmulDescCreate");
  Operation owned(operation);
  const auto transposition = [](const View& matrix) -> int32_t {
    return is_row_major(matrix) ? CUBLAS_OP_N : CUBLAS_OP_T;
  };
  set(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSA, transposition(gemm.b));
  set(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSB, transposition(gemm.a));
  const uint32_t with_bias = gemm.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
  const uint32_t without_bias = gemm.relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
  set(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, gemm.bias ? with_bias : without_bias);
  return owned;
}

std::string epilogue_of(const Gemm& gemm) {
  return fmt::format("{}{}{}", gemm.addend ? "+add" : "", gemm.bias ? "+bias" : "", gemm.relu ? "+relu" : "");
}

std::string signature_of(const Gemm& gemm) {
  std::string signature = epilogue_of(gemm);
  for (const View* matrix : {&gemm.a, &gemm.b, &gemm.d}) {
    signature +=
        fmt::format(" {} {} {}", name_of(matrix->dtype), shape_text(matrix->shape), shape_text(matrix->strides));
  }
  return signature;
}

uint32_t setting(const cublasLtMatmulAlgo_t& algorithm, cublasLtMatmulAlgoConfigAttributes_t name) {
  uint32_t value = 0;
  size_t written = 0;
  check_cublas(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, name, &value, sizeof(value), &written),
               "cublasLtMatmulAlgoConfigGetAttribute");
  return value;
}

}  // namespace

/// The algorithms that can do one product, best first.
class Cublas::Choice {
 public:
  Choice(cublasLtHandle_t handle, const Gemm& gemm, DType dtype)
      : handle_(handle),
        operation_(operation_of(gemm, dtype)),
        first_(layout_of(gemm.b)),
        second_(layout_of(gemm.a)),
        result_(layout_of(gemm.d)) {
    if (handle != nullptr) find(gemm.d.dtype);
  }

  void multiply(const Gemm& gemm, size_t index, const Context& context) const {
    if (gemm.bias) {
      set(cublasLtMatmulDescSetAttribute, operation_.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER,
          context.address(*gemm.bias));
    }
    const float beta = gemm.addend ? 1 : 0;  // 0 is the same as an integer
    constexpr int32_t kOne = 1;
    const void* alpha = gemm.d.dtype == DType::i32 ? static_cast<const void*>(&kOne) : &gemm.scale;
    check_cublas(
        cublasLtMatmul(handle_, operation_.get(), alpha, context.address(gemm.b), first_.get(), context.address(gemm.a),
                       second_.get(), &beta, context.address(gemm.addend.value_or(gemm.d)), result_.get(),
                       context.address(gemm.d), result_.get(), &algorithms[index].algo, context.workspace,
                       kWorkspaceBytes, context.stream),
        "cublasLtMatmul");
  }

  /// After tuning, those that ran, fastest first.
  std::vector<cublasLtMatmulHeuristicResult_t> algorithms;
  bool is_tuned = false;

 private:
  void find(DType result_type) {
    cublasLtMatmulPreference_t preference = nullptr;
    check_cublas(cublasLtMatmulPreferenceCreate(&preference), "cublasLtMatmulPreferenceCreate");
    const Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> owned(preference);
    set(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
    if (is_half(result_type)) {  // the other schemes add up a split sum in the result's dtype
      set(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
          uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    }
    algorithms.resize(kCandidates);
    int count = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle_, operation_.get(), first_.get(), second_.get(), result_.get(),
                                       result_.get(), preference, kCandidates, algorithms.data(), &count);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");
    algorithms.resize(status == CUBLAS_STATUS_SUCCESS ? count : 0);
    std::erase_if(algorithms, [](const auto& algorithm) { return algorithm.state != CUBLAS_STATUS_SUCCESS; });
  }

  cublasLtHandle_t handle_;
  Operation operation_;
  Layout first_, second_, result_;
};

class Cublas::GemmCall : public Call {
 public:
  GemmCall(const Gemm& gemm, Choice& choice) : gemm_(gemm), choice_(choice) {
    buffers = {gemm.a.buffer, gemm.b.buffer, gemm.d.buffer};
    if (gemm.addend) buffers.push_back(gemm.addend->buffer);
    if (gemm.bias) buffers.push_back(gemm.bias->buffer);
  }

  std::string name() const override {
    std::string name = "cublas:matmul" + epilogue_of(gemm_);
    if (choice_.algorithms.empty()) return name;
    const cublasLtMatmulAlgo_t& best = choice_.algorithms[place_].algo;
    return fmt::format("{} algo{}_tile{}_stages{}_split{}", name, setting(best, CUBLASLT_ALGO_CONFIG_ID),
                       setting(best, CUBLASLT_ALGO_CONFIG_TILE_ID), setting(best, CUBLASLT_ALGO_CONFIG_STAGES_ID),
                       static_cast<int32_t>(setting(best, CUBLASLT_ALGO_CONFIG_SPLITK_NUM)));
  }

  int64_t workspace_bytes() const override { return kWorkspaceBytes; }
  void enqueue(const Context& context) override { choice_.multiply(gemm_, place_, context); }
  bool has_runner_up() const override { return place_ + 1 < choice_.algorithms.size(); }
  void give_way() override { ++place_; }

  void tune(const Context& context, const Race& race) override {
    if (std::exchange(choice_.is_tuned, true)) return;
    auto& algorithms = choice_.algorithms;
    algorithms =
        ranked(algorithms, race(algorithms.size(), [&](size_t index) { choice_.multiply(gemm_, index, context); }));
  }

 private:
  Gemm gemm_;
  Choice& choice_;
  size_t place_ = 0;  ///< among the choice's algorithms
};

Cublas::Cublas(const Gpu& gpu, DType dtype) : gpu_(gpu), dtype_(dtype) {}

Cublas::~Cublas() = default;

std::unique_ptr<Call> Cublas::plan(const Gemm& gemm) {
  if (gpu_.is_present() && !handle_) {
    cublasLtHandle_t handle = nullptr;
    check_cublas(cublasLtCreate(&handle), "cublasLtCreate");
    handle_.reset(handle);
  }
  std::unique_ptr<Choice>& choice = choices_[signature_of(gemm)];
  if (!choice) choice = std::make_unique<Choice>(handle_.get(), gemm, dtype_);
  if (handle_ && choice->algorithms.empty()) return nullptr;
  return std::make_unique<GemmCall>(gemm, *choice);
}

std::string cublas_version() { return version_text(cublasLtGetVersion()); }

}  // namespace tbench::cuda
