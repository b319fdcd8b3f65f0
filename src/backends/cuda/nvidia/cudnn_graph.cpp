#include "backends/cuda/nvidia/cudnn_graph.hpp"

// It would bring its own copy of nlohmann/json, in another version than the program's.
#define CUDNN_FRONTEND_SKIP_JSON_LIB
#include <cudnn_frontend.h>

#include <algorithm>

#include "backends/cuda/nvidia/runtime.hpp"

namespace tbench::cuda {
namespace {

namespace fe = cudnn_frontend;
using Port = std::shared_ptr<fe::graph::Tensor_attributes>;
using Direction = CudnnConvolution::Direction;

void require(fe::error_t status) {
  if (status.is_good()) return;
  std::string message = status.get_message();
  std::ranges::replace(message, '\n', ' ');
  throw CudnnRefusal("{:.600}", message);
}

fe::DataType_t frontend_type(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::tf32:
      return fe::DataType_t::FLOAT;
    case DType::bf16:
      return fe::DataType_t::BFLOAT16;
    case DType::f16:
      return fe::DataType_t::HALF;
    case DType::f8:
    case DType::i8:
    case DType::i16:
    case DType::i32:
    case DType::i64:
    case DType::u8:
    case DType::u16:
    case DType::u32:
    case DType::boolean:
      break;
  }
  throw Unsupported("cuDNN is given only floating-point tensors, and not {}", name_of(dtype));
}

std::optional<fe::PointwiseMode_t> pointwise_mode(Function activation) {
  switch (activation) {
    case Function::relu:
      return fe::PointwiseMode_t::RELU_FWD;
    case Function::sigmoid:
      return fe::PointwiseMode_t::SIGMOID_FWD;
    case Function::tanh:
      return fe::PointwiseMode_t::TANH_FWD;
    case Function::gelu:
      return fe::PointwiseMode_t::GELU_FWD;
    case Function::silu:
      return fe::PointwiseMode_t::SWISH_FWD;
    default:
      return std::nullopt;
  }
}

/// cuDNN has no convolution along one axis, so a line becomes an image of one row.
View as_image(View view) {
  if (view.shape.size() != 3) return view;
  view.strides.insert(view.strides.begin() + 2, view.shape[2] * view.strides[2]);
  view.shape.insert(view.shape.begin() + 2, 1);
  return view;
}

/// cuDNN infers the groups from the channels of x and w.
template <class Attributes>
Attributes convolution_attributes(const Window& window) {
  const auto listed = [](Shape sizes, int64_t of_row) {
    if (sizes.size() == 1) sizes.insert(sizes.begin(), of_row);
    return sizes;
  };
  return Attributes()
      .set_pre_padding(listed(window.pad_before, 0))
      .set_post_padding(listed(window.pad_after, 0))
      .set_stride(listed(window.stride, 1))
      .set_dilation(listed(window.dilation, 1));
}

template <class Attributes>
Attributes attention_attributes(const Attention& sizes) {
  Attributes attributes;
  attributes.set_attn_scale(static_cast<float>(sizes.scale));
  if (!sizes.causal || sizes.seq == 1) return attributes;  // a lone query is the last, and sees every key
  return attributes.set_diagonal_band_right_bound(0).set_diagonal_alignment(
      sizes.seq == sizes.kv_seq ? fe::DiagonalAlignment_t::TOP_LEFT : fe::DiagonalAlignment_t::BOTTOM_RIGHT);
}

std::string signature_of(const Window& window) {
  return fmt::format("{} {} {} {} {} {}", shape_text(window.kernel), shape_text(window.pad_before),
                     shape_text(window.pad_after), shape_text(window.stride), shape_text(window.dilation),
                     window.counts_padding);
}

CudnnEngine::Transform transform_of(const auto& has_note) {
  using enum CudnnEngine::Transform;
  using Note = fe::NumericalNote_t;
  if (has_note(Note::FFT)) return fft;
  if (has_note(Note::WINOGRAD_TILE_13x13)) return winograd_13x13;
  if (has_note(Note::WINOGRAD_TILE_6x6)) return winograd_6x6;
  return has_note(Note::WINOGRAD_TILE_4x4) || has_note(Note::WINOGRAD) ? winograd_4x4 : none;
}

}  // namespace

/// A subclass, since the frontend can filter engines by their numerical notes, but tells only its heirs what they are.
class CudnnGraph::Frontend : public fe::graph::Graph {
 public:
  Frontend(const Gpu& gpu, cudnnHandle_t handle) : gpu_(gpu), handle_(handle) {
    set_intermediate_data_type(fe::DataType_t::FLOAT).set_compute_data_type(fe::DataType_t::FLOAT);
    set_sm_version(gpu.architecture);
    set_cuda_graph_retention(fe::CudaGraphRetention_t::NONE);  // a case destroys its CUDA graphs before its engines
  }

  Port input(const View& view) { return bound(tensor(fe::graph::Tensor_attributes()), view); }
  void output(const Port& port, const View& view) { bound(port, view)->set_output(true); }

  Port scalar(float value) {
    signature += fmt::format(" {}", value);
    return tensor(fe::graph::Tensor_attributes(value).set_dim(Shape(4, 1)).set_stride(Shape(4, 1)));
  }

  void find_engines(fe::HeurMode_t mode) {
    if (operation_graph == nullptr) finalise();
    require(create_execution_plans({mode}));
    for (size_t index = engines.size(); index < get_execution_plan_count(); ++index) engines.push_back(describe(index));
  }

  int64_t build_engine(size_t index) {
    int64_t bytes = 0;
    fe::error_t status = build_plan_at_index(index);
    // The kernel was compiled, and there is no GPU to load it on.
    if (handle_ == nullptr && status.get_message().find("CUDA_DRIVER") != std::string::npos) {
      require(fe::detail::get_workspace_size(config_of(index), bytes));
      return bytes + get_fe_workspace_size_subtree();
    }
    require(status);
    require(get_workspace_size_plan_at_index(index, bytes));
    return bytes;
  }

  void run(size_t engine, std::span<void* const> addresses, void* workspace) const {
    std::unordered_map<int64_t, void*> by_id;
    for (size_t index = 0; index < addresses.size(); ++index) by_id[index + 1] = addresses[index];
    require(execute_plan_at_index(handle_, by_id, workspace, engine));
  }

  std::string signature;
  std::vector<View> arguments;
  std::optional<CudnnConvolution> convolution;
  std::vector<CudnnEngine> engines;

 private:
  Port bound(Port port, const View& view) {
    arguments.push_back(view);
    signature += fmt::format(" {} {} {}", name_of(view.dtype), shape_text(view.shape), shape_text(view.strides));
    port->set_uid(arguments.size()).set_data_type(frontend_type(view.dtype));
    port->set_dim(view.shape).set_stride(view.strides);
    return port;
  }

  void finalise() {
    if (handle_ == nullptr) {
      const auto properties = std::make_shared<fe::DeviceProperties>();
      require(properties->deserialize({gpu_.description.begin(), gpu_.description.end()}));
      set_device_properties(properties);
    }
    require(validate());
    require(build_operation_graph(handle_));
  }

  CudnnEngine describe(size_t index) {
    using Note = fe::NumericalNote_t;
    const auto has_note = [&](Note note) { return std::ranges::count(plans.numeric_notes[index], note) > 0; };
    CudnnEngine engine{.transform = transform_of(has_note),
                       .is_compiled_at_run_time =
                           std::ranges::count(plans.behavior_notes[index], fe::BehaviorNote_t::RUNTIME_COMPILATION) > 0,
                       .uses_tensor_cores = has_note(Note::TENSOR_CORE),
                       .narrows_inputs = has_note(Note::DOWN_CONVERT_INPUTS),
                       .narrows_sums = has_note(Note::REDUCED_PRECISION_REDUCTION),
                       .adds_in_any_order = has_note(Note::NONDETERMINISTIC)};
    require(get_plan_name_at_index(index, engine.name));
    return engine;
  }

  fe::ManagedOpaqueDescriptor& config_of(size_t index) {
    configs_ = plans.get_barred_engine_configs();  // despite its name, those that are not barred
    return *std::ranges::find(configs_, engines[index].name, fe::detail::get_engine_tag);
  }

  const Gpu& gpu_;
  cudnnHandle_t handle_;
  fe::EngineConfigList configs_;
};

CudnnGraph::CudnnGraph(const Gpu& gpu, cudnnHandle_t handle) : frontend_(std::make_unique<Frontend>(gpu, handle)) {}

CudnnGraph::~CudnnGraph() = default;

bool CudnnGraph::can_fuse(Function activation) { return pointwise_mode(activation).has_value(); }

void CudnnGraph::convolve(const CudnnConvolution& convolution) {
  Frontend& graph = *frontend_;
  const Window& window = convolution.window;
  const View x = as_image(convolution.x), w = as_image(convolution.w), y = as_image(convolution.y);
  graph.convolution = convolution;
  graph.signature = fmt::format("convolution {} {} {}", static_cast<int>(convolution.direction), signature_of(window),
                                info_of(convolution.activation.value_or(Function::copy)).name);
  if (convolution.direction != Direction::forward) {
    const Port dy = graph.input(y);
    if (convolution.direction == Direction::backward_data) {
      const auto attributes = convolution_attributes<fe::graph::Conv_dgrad_attributes>(window);
      return graph.output(graph.conv_dgrad(dy, graph.input(w), attributes), x);
    }
    const auto attributes = convolution_attributes<fe::graph::Conv_wgrad_attributes>(window);
    return graph.output(graph.conv_wgrad(dy, graph.input(x), attributes), w);
  }
  const Port image = graph.input(x);
  Port value =
      graph.conv_fprop(image, graph.input(w), convolution_attributes<fe::graph::Conv_fprop_attributes>(window));
  const auto followed_by = [&](fe::PointwiseMode_t mode) {
    value->set_dim(y.shape).set_stride(y.strides);
    return fe::graph::Pointwise_attributes().set_mode(mode);
  };
  for (const View& addend : convolution.addends)
    value = graph.pointwise(value, graph.input(as_image(addend)), followed_by(fe::PointwiseMode_t::ADD));
  if (convolution.activation)
    value = graph.pointwise(value, followed_by(pointwise_mode(*convolution.activation).value()));
  graph.output(value, y);
}

void CudnnGraph::pool(bool takes_largest, const Window& window, const View& x, const View& y) {
  Frontend& graph = *frontend_;
  graph.signature = fmt::format("pool {} {}", takes_largest, signature_of(window));
  const fe::ResampleMode_t average =
      window.counts_padding ? fe::ResampleMode_t::AVGPOOL_INCLUDE_PADDING : fe::ResampleMode_t::AVGPOOL_EXCLUDE_PADDING;
  const auto attributes =
      fe::graph::Resample_attributes()
          .set_generate_index(false)
          .set_resampling_mode(takes_largest ? fe::ResampleMode_t::MAXPOOL : average)
          .set_padding_mode(takes_largest ? fe::PaddingMode_t::NEG_INF_PAD : fe::PaddingMode_t::ZERO_PAD)
          .set_window(window.kernel)
          .set_stride(window.stride)
          .set_pre_padding(window.pad_before)
          .set_post_padding(window.pad_after);
  graph.output(graph.resample(graph.input(x), attributes)[0], y);
}

void CudnnGraph::normalise(const CudnnNorm& norm, float epsilon) {
  Frontend& graph = *frontend_;
  graph.signature = fmt::format("norm {}", static_cast<int>(norm.kind));
  const Port x = graph.input(norm.x);
  const Port scale = graph.input(norm.scale);
  const Port shift = norm.shift ? graph.input(*norm.shift) : nullptr;
  Port least = graph.scalar(epsilon);
  const auto phase = norm.inverse_deviation ? fe::NormFwdPhase_t::TRAINING : fe::NormFwdPhase_t::INFERENCE;
  const auto store = [&](const Port& y, const Port& mean, const Port& inverse_deviation) {
    graph.output(y, norm.y);
    if (norm.mean) graph.output(mean, *norm.mean);
    if (norm.inverse_deviation) graph.output(inverse_deviation, *norm.inverse_deviation);
  };
  if (norm.kind == CudnnNorm::Kind::batch) {
    const auto ports = graph.batchnorm(x, scale, shift, fe::graph::Batchnorm_attributes().set_epsilon(least));
    store(ports[0], ports[1], ports[2]);
  } else if (norm.kind == CudnnNorm::Kind::layer) {
    const auto ports =
        graph.layernorm(x, scale, shift, fe::graph::Layernorm_attributes().set_forward_phase(phase).set_epsilon(least));
    store(ports[0], ports[1], ports[2]);
  } else {
    const auto ports =
        graph.rmsnorm(x, scale, fe::graph::Rmsnorm_attributes().set_forward_phase(phase).set_epsilon(least));
    store(ports[0], nullptr, ports[1]);
  }
}

void CudnnGraph::normalise_backward(const CudnnNorm& norm, const View& dx, const View& dscale,
                                    const std::optional<View>& dshift) {
  Frontend& graph = *frontend_;
  graph.signature = fmt::format("norm gradient {}", static_cast<int>(norm.kind));
  const Port dy = graph.input(norm.y);
  const Port x = graph.input(norm.x);
  const Port scale = graph.input(norm.scale);
  const Port mean = norm.mean ? graph.input(*norm.mean) : nullptr;
  const Port inverse = graph.input(norm.inverse_deviation.value());
  std::array<Port, 3> ports;
  if (norm.kind == CudnnNorm::Kind::batch) {
    ports = graph.batchnorm_backward(
        dy, x, scale, fe::graph::Batchnorm_backward_attributes().set_saved_mean_and_inv_variance(mean, inverse));
  } else if (norm.kind == CudnnNorm::Kind::layer) {
    ports = graph.layernorm_backward(
        dy, x, scale, fe::graph::Layernorm_backward_attributes().set_saved_mean_and_inv_variance(mean, inverse));
  } else {
    ports = graph.rmsnorm_backward(dy, x, scale, inverse, fe::graph::Rmsnorm_backward_attributes().has_dbias(false));
  }
  graph.output(ports[0], dx);
  graph.output(ports[1], dscale);
  if (dshift) graph.output(ports[2], *dshift);
}

void CudnnGraph::attend(const CudnnAttention& attention) {
  Frontend& graph = *frontend_;
  graph.signature = fmt::format("attention {} {}", attention.sizes.causal, attention.sizes.scale);
  graph.set_io_data_type(frontend_type(attention.q.dtype));
  const Port q = graph.input(attention.q);
  const Port k = graph.input(attention.k);
  const Port v = graph.input(attention.v);
  auto attributes = attention_attributes<fe::graph::SDPA_attributes>(attention.sizes);
  const auto [y, log_sums] = graph.sdpa(q, k, v, attributes.set_generate_stats(attention.log_sums.has_value()));
  graph.output(y, attention.y);
  if (attention.log_sums) graph.output(log_sums, *attention.log_sums);
}

void CudnnGraph::attend_backward(const CudnnAttention& attention, const View& dy, const View& dq, const View& dk,
                                 const View& dv) {
  Frontend& graph = *frontend_;
  graph.signature = fmt::format("attention gradient {} {}", attention.sizes.causal, attention.sizes.scale);
  graph.set_io_data_type(frontend_type(attention.q.dtype));
  std::vector<Port> in;
  for (const View& view : {attention.q, attention.k, attention.v, attention.y, dy, attention.log_sums.value()})
    in.push_back(graph.input(view));  // NOLINT(performance-inefficient-vector-operation)
  const auto ports = graph.sdpa_backward(in[0], in[1], in[2], in[3], in[4], in[5],
                                         attention_attributes<fe::graph::SDPA_backward_attributes>(attention.sizes));
  graph.output(ports[0], dq);
  graph.output(ports[1], dk);
  graph.output(ports[2], dv);
}

const std::string& CudnnGraph::signature() const { return frontend_->signature; }
const std::vector<View>& CudnnGraph::arguments() const { return frontend_->arguments; }
const std::vector<CudnnEngine>& CudnnGraph::engines() const { return frontend_->engines; }

const CudnnConvolution* CudnnGraph::convolution() const {
  return frontend_->convolution ? &*frontend_->convolution : nullptr;
}

void CudnnGraph::find_engines(bool as_fallback) {
  frontend_->find_engines(as_fallback ? fe::HeurMode_t::FALLBACK : fe::HeurMode_t::A);
}

int64_t CudnnGraph::build(size_t engine) { return frontend_->build_engine(engine); }

void CudnnGraph::execute(size_t engine, std::span<void* const> addresses, void* workspace) const {
  frontend_->run(engine, addresses, workspace);
}

std::string cudnn_frontend_version() { return version_text(CUDNN_FRONTEND_VERSION); }

}  // namespace tbench::cuda
