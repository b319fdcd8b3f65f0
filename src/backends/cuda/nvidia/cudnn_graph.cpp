#include "backends/cuda/nvidia/cudnn_graph.hpp"

#include <bit>

#include "base/error.hpp"

namespace tbench::cuda {
namespace {

/// With less, cuDNN has only its slow engines.
constexpr int64_t kDeclaredAlignment = 16;

struct ConvolutionPorts {
  cudnnBackendDescriptorType_t operation;
  Descriptor::Attribute settings, alpha, beta, x, w, y;
};

#define PORT(name) CUDNN_ATTR_OPERATION_CONVOLUTION_##name
/// In the order of Direction.
constexpr ConvolutionPorts kConvolutionPorts[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, PORT(FORWARD_CONV_DESC), PORT(FORWARD_ALPHA),
     PORT(FORWARD_BETA), PORT(FORWARD_X), PORT(FORWARD_W), PORT(FORWARD_Y)},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, PORT(BWD_DATA_CONV_DESC), PORT(BWD_DATA_ALPHA),
     PORT(BWD_DATA_BETA), PORT(BWD_DATA_DX), PORT(BWD_DATA_W), PORT(BWD_DATA_DY)},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, PORT(BWD_FILTER_CONV_DESC), PORT(BWD_FILTER_ALPHA),
     PORT(BWD_FILTER_BETA), PORT(BWD_FILTER_X), PORT(BWD_FILTER_DW), PORT(BWD_FILTER_DY)},
};
#undef PORT

void set_fractions(Descriptor& descriptor, Descriptor::Attribute name, const Shape& pair) {
  const cudnnFraction_t fractions[] = {{pair[0], 1}, {pair[1], 1}};
  descriptor.set_array(name, CUDNN_TYPE_FRACTION, 2, fractions, sizeof(cudnnFraction_t));
}

Descriptor pointwise_settings(cudnnPointwiseMode_t mode, cudnnDataType_t precision) {
  return Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, precision);
}

Descriptor pointwise_operation(Descriptor settings) {
  return Descriptor(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, settings.finalize());
}

}  // namespace

cudnnDataType_t cudnn_type(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::tf32:
      return CUDNN_DATA_FLOAT;
    case DType::bf16:
      return CUDNN_DATA_BFLOAT16;
    case DType::f16:
      return CUDNN_DATA_HALF;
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

CudnnGraph::Tensor CudnnGraph::tensor(Place place, cudnnDataType_t type, const Shape& shape, const Shape& strides) {
  return {Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
              .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, Shape{++last_id_})
              .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
              .set(CUDNN_ATTR_TENSOR_DIMENSIONS, shape)
              .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
              .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, Shape{kDeclaredAlignment})
              .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, place == Place::inner)
              .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, place == Place::scalar)
              .finalize(),
          shape, strides};
}

CudnnGraph::Tensor CudnnGraph::memory(const View& view) {
  arguments_.push_back({last_id_ + 1, view});
  return tensor(Place::memory, cudnn_type(view.dtype), view.shape, view.strides);
}

CudnnGraph::Tensor CudnnGraph::scalar(float value) {
  arguments_.push_back({last_id_ + 1, {}, std::bit_cast<uint32_t>(value)});
  return tensor(Place::scalar, CUDNN_DATA_FLOAT, Shape(4, 1), Shape(4, 1));
}

CudnnGraph::Tensor CudnnGraph::integer(int32_t value) {
  arguments_.push_back({last_id_ + 1, {}, std::bit_cast<uint32_t>(value)});
  return tensor(Place::scalar, CUDNN_DATA_INT32, Shape(4, 1), Shape(4, 1));
}

CudnnGraph::Tensor CudnnGraph::inner(const Shape& shape, cudnnDataType_t type, const Shape& strides) {
  return tensor(Place::inner, type, shape, strides.empty() ? row_major_strides(shape) : strides);
}

CudnnGraph::Tensor CudnnGraph::inner_like(const Tensor& model, cudnnDataType_t type) {
  return inner(model.shape, type, model.strides);
}

void CudnnGraph::add(Descriptor operation, const std::vector<Port>& ports) {
  for (const Port& port : ports) operation.set(port.attribute, port.tensor.descriptor);
  operations_.push_back(operation.finalize());
}

CudnnGraph::Tensor CudnnGraph::pointwise(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs,
                                         const std::optional<Tensor>& y, cudnnDataType_t precision) {
  constexpr Descriptor::Attribute kInputs[] = {
      CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC, CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  std::vector<Port> ports{{CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y ? *y : inner_like(inputs[0], precision)}};
  for (size_t index = 0; index < inputs.size(); ++index) ports.push_back({kInputs[index], inputs[index]});
  add(pointwise_operation(pointwise_settings(mode, precision)), ports);
  return ports[0].tensor;
}

CudnnGraph::Tensor CudnnGraph::indices(const Tensor& x, int64_t axis) {
  Tensor y = inner_like(x, CUDNN_DATA_INT32);
  add(pointwise_operation(
          pointwise_settings(CUDNN_POINTWISE_GEN_INDEX, CUDNN_DATA_INT32).set(CUDNN_ATTR_POINTWISE_AXIS, Shape{axis})),
      {{CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x}, {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y}});
  return y;
}

CudnnGraph::Tensor CudnnGraph::matmul(const Tensor& a, const Tensor& b, const Tensor& c) {
  const Descriptor settings = Descriptor(CUDNN_BACKEND_MATMUL_DESCRIPTOR)
                                  .set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                                  .finalize();
  add(Descriptor(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR).set(CUDNN_ATTR_OPERATION_MATMUL_DESC, settings),
      {{CUDNN_ATTR_OPERATION_MATMUL_ADESC, a},
       {CUDNN_ATTR_OPERATION_MATMUL_BDESC, b},
       {CUDNN_ATTR_OPERATION_MATMUL_CDESC, c}});
  return c;
}

CudnnGraph::Tensor CudnnGraph::reduce(cudnnReduceTensorOp_t operation, const Tensor& x, const Tensor& y) {
  const Descriptor settings = Descriptor(CUDNN_BACKEND_REDUCTION_DESCRIPTOR)
                                  .set(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, operation)
                                  .set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                                  .finalize();
  add(Descriptor(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR).set(CUDNN_ATTR_OPERATION_REDUCTION_DESC, settings),
      {{CUDNN_ATTR_OPERATION_REDUCTION_XDESC, x}, {CUDNN_ATTR_OPERATION_REDUCTION_YDESC, y}});
  return y;
}

CudnnGraph::Tensor CudnnGraph::transpose(const Tensor& x, cudnnDataType_t type) {
  const View swapped = permuted({.shape = x.shape, .strides = x.strides}, {0, 1, 3, 2});
  Tensor y = inner(swapped.shape, type, swapped.strides);
  add(Descriptor(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR),
      {{CUDNN_ATTR_OPERATION_RESHAPE_XDESC, x}, {CUDNN_ATTR_OPERATION_RESHAPE_YDESC, y}});
  return y;
}

void CudnnGraph::convolution(Direction direction, const Window& window, const Tensor& x, const Tensor& w,
                             const Tensor& y) {
  const int64_t axes = std::max<int64_t>(window.axes(), 2);
  const auto listed = [&](Shape sizes, int64_t otherwise) {
    sizes.insert(sizes.begin(), axes - sizes.size(), otherwise);
    return sizes;
  };
  // cuDNN infers the groups from the channels of x and w.
  const Descriptor settings =
      Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
          .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
          .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, Shape{axes})
          .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, listed(window.pad_before, 0))
          .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, listed(window.pad_after, 0))
          .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, listed(window.dilation, 1))
          .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, listed(window.stride, 1))
          .finalize();
  has_long_sums_ = direction == Direction::backward_weights;
  const ConvolutionPorts& ports = kConvolutionPorts[static_cast<int>(direction)];
  add(Descriptor(ports.operation)
          .set(ports.settings, settings)
          .set(ports.alpha, CUDNN_TYPE_FLOAT, 1.F)
          .set(ports.beta, CUDNN_TYPE_FLOAT, 0.F),
      {{ports.x, x}, {ports.w, w}, {ports.y, y}});
}

void CudnnGraph::pool(cudnnResampleMode_t mode, const Window& window, bool backward, const Tensor& x, const Tensor& y) {
  Descriptor settings(CUDNN_BACKEND_RESAMPLE_DESCRIPTOR);
  settings.set(CUDNN_ATTR_RESAMPLE_MODE, CUDNN_TYPE_RESAMPLE_MODE, mode)
      .set(CUDNN_ATTR_RESAMPLE_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_RESAMPLE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION, CUDNN_PROPAGATE_NAN)
      .set(CUDNN_ATTR_RESAMPLE_PADDING_MODE, CUDNN_TYPE_PADDING_MODE,
           mode == CUDNN_RESAMPLE_MAXPOOL ? CUDNN_NEG_INF_PAD : CUDNN_ZERO_PAD)
      .set(CUDNN_ATTR_RESAMPLE_SPATIAL_DIMS, Shape{2});
  set_fractions(settings, CUDNN_ATTR_RESAMPLE_WINDOW_DIMS, window.kernel);
  set_fractions(settings, CUDNN_ATTR_RESAMPLE_STRIDES, window.stride);
  set_fractions(settings, CUDNN_ATTR_RESAMPLE_PRE_PADDINGS, window.pad_before);
  set_fractions(settings, CUDNN_ATTR_RESAMPLE_POST_PADDINGS, window.pad_after);
  settings.finalize();
  if (backward) {
    add(Descriptor(CUDNN_BACKEND_OPERATION_RESAMPLE_BWD_DESCRIPTOR)
            .set(CUDNN_ATTR_OPERATION_RESAMPLE_BWD_DESC, settings),
        {{CUDNN_ATTR_OPERATION_RESAMPLE_BWD_DXDESC, x}, {CUDNN_ATTR_OPERATION_RESAMPLE_BWD_DYDESC, y}});
  } else {
    add(Descriptor(CUDNN_BACKEND_OPERATION_RESAMPLE_FWD_DESCRIPTOR)
            .set(CUDNN_ATTR_OPERATION_RESAMPLE_FWD_DESC, settings),
        {{CUDNN_ATTR_OPERATION_RESAMPLE_FWD_XDESC, x}, {CUDNN_ATTR_OPERATION_RESAMPLE_FWD_YDESC, y}});
  }
}

void CudnnGraph::norm(cudnnBackendNormMode_t mode, bool keeps_statistics, const std::vector<Port>& ports) {
  add(Descriptor(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, CUDNN_TYPE_NORM_MODE, mode)
          .set(CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, CUDNN_TYPE_NORM_FWD_PHASE,
               keeps_statistics ? CUDNN_NORM_FWD_TRAINING : CUDNN_NORM_FWD_INFERENCE),
      ports);
}

void CudnnGraph::norm_backward(cudnnBackendNormMode_t mode, const std::vector<Port>& ports) {
  add(Descriptor(CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_NORM_BWD_MODE, CUDNN_TYPE_NORM_MODE, mode),
      ports);
}

}  // namespace tbench::cuda
