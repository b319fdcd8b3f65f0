#pragma once

#include <optional>
#include <vector>

#include "backends/cuda/kernels/view.hpp"
#include "backends/cuda/nvidia/cudnn_descriptor.hpp"
#include "graph/window.hpp"

namespace tbench::cuda {

cudnnDataType_t cudnn_type(DType dtype);

/// Builds one of cuDNN's operation graphs. All arithmetic is in `f32`. Anything here may throw a CudnnError.
class CudnnGraph {
 public:
  struct Tensor {
    Descriptor descriptor;
    Shape shape;
    Shape strides;
  };
  /// What the variant pack gives for a tensor: device memory, or the bits of a scalar on the host.
  struct Argument {
    int64_t id;
    View view;
    uint32_t scalar = 0;
  };
  struct Port {
    Descriptor::Attribute attribute;
    Tensor tensor;
  };
  enum class Direction { forward, backward_data, backward_weights };

  Tensor memory(const View& view);
  Tensor scalar(float value);
  Tensor integer(int32_t value);
  /// A tensor that lives only within the kernel; row-major unless `strides` are given.
  Tensor inner(const Shape& shape, cudnnDataType_t type = CUDNN_DATA_FLOAT, const Shape& strides = {});
  Tensor inner_like(const Tensor& model, cudnnDataType_t type = CUDNN_DATA_FLOAT);

  // Each of these adds an operation, and gives back the tensor that it writes.

  /// Writes `y`, or else a new inner tensor.
  Tensor pointwise(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs, const std::optional<Tensor>& y = {},
                   cudnnDataType_t precision = CUDNN_DATA_FLOAT);
  /// Each element's index along `axis`.
  Tensor indices(const Tensor& x, int64_t axis);
  Tensor matmul(const Tensor& a, const Tensor& b, const Tensor& c);
  Tensor reduce(cudnnReduceTensorOp_t operation, const Tensor& x, const Tensor& y);
  /// Swaps the last two axes.
  Tensor transpose(const Tensor& x, cudnnDataType_t type);

  /// In each direction the tensors are named as in the forward one.
  void convolution(Direction direction, const Window& window, const Tensor& x, const Tensor& w, const Tensor& y);
  void pool(cudnnResampleMode_t mode, const Window& window, bool backward, const Tensor& x, const Tensor& y);
  void norm(cudnnBackendNormMode_t mode, bool keeps_statistics, const std::vector<Port>& ports);
  void norm_backward(cudnnBackendNormMode_t mode, const std::vector<Port>& ports);

  const std::vector<Descriptor>& operations() const { return operations_; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  /// Whether one sum runs over a whole batch, so that engines cut it into many parts.
  bool has_long_sums() const { return has_long_sums_; }

 private:
  enum class Place { memory, scalar, inner };
  Tensor tensor(Place place, cudnnDataType_t type, const Shape& shape, const Shape& strides);
  void add(Descriptor operation, const std::vector<Port>& ports);

  int64_t last_id_ = 0;
  bool has_long_sums_ = false;
  std::vector<Descriptor> operations_;
  std::vector<Argument> arguments_;
};

}  // namespace tbench::cuda
