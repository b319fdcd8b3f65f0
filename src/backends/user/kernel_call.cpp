#include "backends/user/kernel_call.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"

namespace tbench::user {
namespace {

uint8_t dlpack_code(DType dtype) {
  constexpr uint8_t kBool = 6;  // DLPack's since 0.7, and a user's copy of the header may be older
  switch (dtype) {
    case DType::f32:
    case DType::tf32:
    case DType::f16:
      return kDLFloat;
    case DType::bf16:
      return kDLBfloat;
    case DType::f8:
      throw Unsupported("a kernel of your own cannot have fp8 tensors");
    case DType::i8:
    case DType::i16:
    case DType::i32:
    case DType::i64:
      return kDLInt;
    case DType::u8:
    case DType::u16:
    case DType::u32:
      return kDLUInt;
    case DType::boolean:
      return kBool;
  }
  throw Error("DLPack has no type for {}", name_of(dtype));
}

DLDataType dlpack_type(DType dtype) {
  return {.code = dlpack_code(dtype), .bits = static_cast<uint8_t>(8 * size_of(dtype)), .lanes = 1};
}

template <class T>
void read_into_cache(std::span<const T> items) {
  for (const volatile std::byte& byte : std::as_bytes(items)) [[maybe_unused]]
    const std::byte copy = byte;
}

}  // namespace

KernelCall::KernelCall(const Graph& graph, const CompileOptions& options)
    : graph_(graph),
      library_(load_kernel(options.impl)),
      arguments_(graph.sources()),
      input_count_(arguments_.size()),
      output_count_(graph.outputs.size()),
      params_(options.params.json().dump(-1, ' ', false, Json::error_handler_t::replace)),
      context_{.size = sizeof(tbench_context), .params = params_.c_str(), .threads = options.threads} {
  if (graph.pass == Pass::train) {
    throw Unsupported("a user's kernel cannot run 'pass: train'; time 'forward' and 'backward' apart");
  }
  arguments_.insert(arguments_.end(), graph.outputs.begin(), graph.outputs.end());
  for (const TensorId id : arguments_) {
    shapes_.push_back(graph.tensors[id].shape);
    strides_.push_back(graph.strides(id));
  }
}

KernelCall::~KernelCall() {
  try {
    destroy();
  } catch (const std::exception& error) {
    fmt::print(stderr, "tbench: warning: {}\n", error.what());
  }
}

Step KernelCall::step() const {
  Step step{.nodes = std::vector<NodeId>(graph_.nodes.size()), .kernel = library_.label};
  std::iota(step.nodes.begin(), step.nodes.end(), 0);
  return step;
}

void KernelCall::bind(std::span<void* const> addresses, DLDevice device, void* stream) {
  context_.stream = stream;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    tensors_.push_back({.data = addresses[i],
                        .device = device,
                        .ndim = static_cast<int32_t>(shapes_[i].size()),
                        .dtype = dlpack_type(graph_.tensors[arguments_[i]].dtype),
                        .shape = shapes_[i].data(),
                        .strides = strides_[i].data()});
  }
}

void KernelCall::prepare() {
  destroy();
  const int status = library_.prepare != nullptr ? invoke(library_.prepare) : TBENCH_OK;
  if (status != TBENCH_OK) fail(library_.symbol + "_prepare", status);
  prepared_ = true;
}

void KernelCall::warm_descriptions() const {
  read_into_cache<KernelCall>({this, 1});
  read_into_cache<DLTensor>(tensors_);
  for (const Shape& shape : shapes_) read_into_cache<int64_t>(shape);
  for (const Shape& strides : strides_) read_into_cache<int64_t>(strides);
}

void KernelCall::destroy() {
  if (!std::exchange(prepared_, false)) return;
  const int status = library_.destroy != nullptr ? invoke(library_.destroy) : TBENCH_OK;
  context_.state = nullptr;
  if (status != TBENCH_OK) throw Error("{}_destroy failed: it returned {}", library_.symbol, status);
}

void KernelCall::fail(const std::string& function, int status) const {
  if (status != TBENCH_UNSUPPORTED) throw Error("{} failed: it returned {}", function, status);
  if (has_run_) throw Error("{} failed: it returned 1 (cannot do this case) after it had done the case", function);
  throw Unsupported("{} cannot do this case (it returned 1)", function);
}

}  // namespace tbench::user
