// What cuDNN's documentation says that each operation computes.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "base/strided.hpp"
#include "cudnn_object.hpp"
#include "simulator.hpp"

#define PORT(name) CUDNN_ATTR_OPERATION_##name

namespace tbench::simulator {
namespace {

using Port = cudnnBackendAttributeName_t;
using Place = std::array<int64_t, 4>;

/// Row-major over four axes. A tensor that is smaller than its partner repeats each element, as grouped heads do.
struct Array {
  Shape shape;
  std::vector<double> values;

  double& operator[](const Place& at) {
    return values[((at[0] * shape[1] + at[1]) * shape[2] + at[2]) * shape[3] + at[3]];
  }
  double& within(const Shape& larger, Place at) {
    for (int axis = 0; axis < 4; ++axis) at[axis] = at[axis] * shape[axis] / larger[axis];
    return (*this)[at];
  }
};

template <class Visit>
void each_place(const Shape& shape, Visit visit) {
  for (Place at{}; at[0] < shape[0]; ++at[0]) {
    for (at[1] = 0; at[1] < shape[1]; ++at[1]) {
      for (at[2] = 0; at[2] < shape[2]; ++at[2]) {
        for (at[3] = 0; at[3] < shape[3]; ++at[3]) visit(at);
      }
    }
  }
}

Array filled(const Shape& shape, double value) { return {shape, std::vector<double>(element_count(shape), value)}; }

DType dtype_of(const Object& tensor) {
  const auto type = tensor.one<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE);
  if (type == CUDNN_DATA_HALF) return DType::f16;
  if (type == CUDNN_DATA_BFLOAT16) return DType::bf16;
  return type == CUDNN_DATA_INT32 ? DType::i32 : DType::f32;
}

double apply(cudnnPointwiseMode_t mode, double x, double b, double t) {
  switch (mode) {
    case CUDNN_POINTWISE_ADD:
      return x + b;
    case CUDNN_POINTWISE_SUB:
      return x - b;
    case CUDNN_POINTWISE_MUL:
      return x * b;
    case CUDNN_POINTWISE_DIV:
      return x / b;
    case CUDNN_POINTWISE_EXP:
      return std::exp(x);
    case CUDNN_POINTWISE_LOG:
      return std::log(x);
    case CUDNN_POINTWISE_IDENTITY:
      return x;
    case CUDNN_POINTWISE_CMP_GE:
      return x >= b;
    case CUDNN_POINTWISE_CMP_LT:
      return x < b;
    case CUDNN_POINTWISE_LOGICAL_AND:
      return x != 0 && b != 0;
    case CUDNN_POINTWISE_BINARY_SELECT:
      return t != 0 ? x : b;
    case CUDNN_POINTWISE_RELU_FWD:
      return std::max(x, 0.0);
    case CUDNN_POINTWISE_TANH_FWD:
      return std::tanh(x);
    case CUDNN_POINTWISE_SIGMOID_FWD:
      return 1 / (1 + std::exp(-x));
    case CUDNN_POINTWISE_SWISH_FWD:
      return x / (1 + std::exp(-x));
    case CUDNN_POINTWISE_GELU_FWD:
      return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    default:
      throw std::logic_error("a pointwise mode that is not simulated");
  }
}

/// One operation, with its tensors.
class Operation {
 public:
  Operation(const Object& self, const Arguments& arguments, std::map<const Object*, Array>& inner,
            Inexactness inexactness)
      : self_(self), arguments_(arguments), inner_(inner), inexactness_(inexactness) {}

  void run() {
    switch (self_.type) {
      case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
        return convolve(PORT(CONVOLUTION_FORWARD_CONV_DESC),
                        {PORT(CONVOLUTION_FORWARD_X), PORT(CONVOLUTION_FORWARD_W), PORT(CONVOLUTION_FORWARD_Y)}, 2);
      case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
        return convolve(PORT(CONVOLUTION_BWD_DATA_CONV_DESC),
                        {PORT(CONVOLUTION_BWD_DATA_DX), PORT(CONVOLUTION_BWD_DATA_W), PORT(CONVOLUTION_BWD_DATA_DY)},
                        0);
      case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
        return convolve(
            PORT(CONVOLUTION_BWD_FILTER_CONV_DESC),
            {PORT(CONVOLUTION_BWD_FILTER_X), PORT(CONVOLUTION_BWD_FILTER_DW), PORT(CONVOLUTION_BWD_FILTER_DY)}, 1);
      case CUDNN_BACKEND_OPERATION_RESAMPLE_FWD_DESCRIPTOR:
        return pool();
#if CUDNN_VERSION >= 91301
      case CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR:
        return attend();
#endif
      case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
        return pointwise();
      case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
        return matmul();
      case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
        return reduce();
      case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
        return reshape();
      case CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR:
        return normalise();
      case CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR:
        return normalise_backward();
      default:
        throw std::logic_error("an operation that is not simulated");
    }
  }

 private:
  Shape shape(Port port) const { return self_.part(port).sizes(CUDNN_ATTR_TENSOR_DIMENSIONS); }
  Shape strides(Port port) const { return self_.part(port).sizes(CUDNN_ATTR_TENSOR_STRIDES); }
  int64_t id(Port port) const { return self_.part(port).one<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID); }

  void* address(Port port) const {
    void* pointer = arguments_.pointers.at(id(port));
    // The only integers are the frontend's own lengths of sequences, which it packs end to end whatever it declares.
    const Object& tensor = self_.part(port);
    const auto alignment = dtype_of(tensor) == DType::i32 ? 4 : tensor.one<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT);
    if (reinterpret_cast<uintptr_t>(pointer) % alignment != 0) throw std::logic_error("a misaligned tensor");
    return pointer;
  }

  /// A port that was not given reads as 0.
  Array read(Port port) const {
    if (!self_.has(port)) return filled({1, 1, 1, 1}, 0);
    const Object& tensor = self_.part(port);
    const DType dtype = dtype_of(tensor);
    if (tensor.flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL)) return inner_.at(&tensor);
    if (tensor.flag(CUDNN_ATTR_TENSOR_IS_BY_VALUE))
      return filled(shape(port), load_element(&arguments_.scalars.at(id(port)), dtype, 0));
    Array array = filled(shape(port), 0);
    const void* memory = address(port);
    for_each_offset(array.shape, row_major_strides(array.shape), strides(port),
                    [&](int64_t to, int64_t from) { array.values[to] = load_element(memory, dtype, from); });
    return array;
  }

  Array factor(Port port) const {
    Array array = read(port);
    if (inexactness_.tensor_cores) std::ranges::transform(array.values, array.values.begin(), as_tf32);
    return array;
  }

  void write(Port port, Array array) {
    if (!self_.has(port)) return;
    const Object& tensor = self_.part(port);
    const DType dtype = dtype_of(tensor);
    if (array.shape != shape(port)) throw std::logic_error("an output of the wrong shape");
    if (tensor.flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL)) {
      for (double& value : array.values) value = round_to(dtype, value);
      inner_[&tensor] = std::move(array);
      return;
    }
    void* memory = address(port);
    for_each_offset(array.shape, row_major_strides(array.shape), strides(port),
                    [&](int64_t from, int64_t to) { store_element(memory, dtype, to, array.values[from]); });
  }

  /// Each direction is the gradient of one form in x, w and y by one of them.
  void convolve(Port settings, const std::array<Port, 3>& ports, int written) {
    const Object& window = self_.part(settings);
    const Shape before = window.sizes(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
    const Shape after = window.sizes(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
    const Shape step = window.sizes(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
    const Shape dilation = window.sizes(CUDNN_ATTR_CONVOLUTION_DILATIONS);
    std::array<Array, 3> all;
    for (int index = 0; index < 3; ++index)
      all[index] = index == written ? filled(shape(ports[index]), 0) : factor(ports[index]);
    auto& [x, w, y] = all;
    const int64_t axes = window.sizes(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS).at(0);
    if (axes < 2 || x.shape.size() != 2 + axes || step.size() != axes)
      throw std::logic_error("a convolution's axes do not fit");
    for (int64_t axis = 0; axis < axes; ++axis) {
      const int64_t room =
          x.shape[2 + axis] + before[axis] + after[axis] - (w.shape[2 + axis] - 1) * dilation[axis] - 1;
      if (y.shape[2 + axis] != room / step[axis] + 1) throw std::logic_error("a convolution's sizes do not fit");
    }
    const int64_t filters_in_group = w.shape[0] / (x.shape[1] / w.shape[1]);
    const Shape in_x = row_major_strides(x.shape), in_w = row_major_strides(w.shape), in_y = row_major_strides(y.shape);
    const int64_t apart[] = {in_x[1], in_w[1], 0};
    for (int64_t out = 0; out < std::ssize(y.values); ++out) {
      const int64_t filter = out / in_y[1] % y.shape[1];
      for (int64_t tap = 0; tap < in_w[1]; ++tap) {
        int64_t pixel = out / in_y[0] * in_x[0] + filter / filters_in_group * w.shape[1] * in_x[1];
        bool is_inside = true;
        for (int64_t axis = 2; axis < 2 + axes; ++axis) {
          const int64_t place = out / in_y[axis] % y.shape[axis] * step[axis - 2] - before[axis - 2] +
                                tap / in_w[axis] % w.shape[axis] * dilation[axis - 2];
          is_inside &= place >= 0 && place < x.shape[axis];
          pixel += place * in_x[axis];
        }
        if (!is_inside) continue;
        double* first[] = {&x.values[pixel], &w.values[filter * in_w[0] + tap], &y.values[out]};
        const int a = (written + 1) % 3;
        const int b = (written + 2) % 3;
        for (int64_t channel = 0; channel < w.shape[1]; ++channel) {
          first[written][channel * apart[written]] += first[a][channel * apart[a]] * first[b][channel * apart[b]];
        }
      }
    }
    for (double error = inexactness_.error; double& value : all[written].values) value *= 1 + (error = -error);
    write(ports[written], std::move(all[written]));
  }

  void pool() {
    const Object& window = self_.part(PORT(RESAMPLE_FWD_DESC));
    const auto pair = [&](Port name) {
      const auto fractions = window.all<cudnnFraction_t>(name);
      return Shape{fractions[0].numerator, fractions[1].numerator};
    };
    const Shape size = pair(CUDNN_ATTR_RESAMPLE_WINDOW_DIMS);
    const Shape step = pair(CUDNN_ATTR_RESAMPLE_STRIDES);
    const Shape before = pair(CUDNN_ATTR_RESAMPLE_PRE_PADDINGS);
    const auto mode = window.one<cudnnResampleMode_t>(CUDNN_ATTR_RESAMPLE_MODE);
    Array x = read(PORT(RESAMPLE_FWD_XDESC));
    Array y = filled(shape(PORT(RESAMPLE_FWD_YDESC)), mode == CUDNN_RESAMPLE_MAXPOOL ? -INFINITY : 0);
    each_place(y.shape, [&](const Place& out) {
      std::vector<double*> inside;
      each_place({1, 1, size[0], size[1]}, [&](const Place& tap) {
        const Place at{out[0], out[1], out[2] * step[0] - before[0] + tap[2], out[3] * step[1] - before[1] + tap[3]};
        if (at[2] >= 0 && at[2] < x.shape[2] && at[3] >= 0 && at[3] < x.shape[3]) inside.push_back(&x[at]);
      });
      const double divisor = mode == CUDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING ? inside.size() : size[0] * size[1];
      for (const double* pixel : inside)
        y[out] = mode == CUDNN_RESAMPLE_MAXPOOL ? std::max(y[out], *pixel) : y[out] + *pixel / divisor;
    });
    write(PORT(RESAMPLE_FWD_YDESC), y);
  }

#if CUDNN_VERSION >= 91301
  /// Attention without a mask, as one operation.
  void attend() {
    Array q = read(PORT(SDPA_FWD_QDESC));
    Array k = read(PORT(SDPA_FWD_KDESC));
    Array v = read(PORT(SDPA_FWD_VDESC));
    const double scale = read(PORT(SDPA_FWD_SCALEDESC)).values[0];
    Array y = filled(q.shape, 0);
    Array log_sums = filled({q.shape[0], q.shape[1], q.shape[2], 1}, 0);
    each_place(log_sums.shape, [&](const Place& query) {
      const auto of_query = [&](int64_t place) { return Place{query[0], query[1], query[2], place}; };
      const auto of_key = [&](int64_t key, int64_t place) {
        return Place{query[0], query[1] * k.shape[1] / q.shape[1], key, place};
      };
      std::vector<double> scores(k.shape[2]);
      for (int64_t key = 0; key < k.shape[2]; ++key) {
        for (int64_t place = 0; place < q.shape[3]; ++place)
          scores[key] += scale * q[of_query(place)] * k[of_key(key, place)];
      }
      const double top = std::ranges::max(scores);
      double sum = 0;
      for (double& score : scores) sum += score = std::exp(score - top);
      log_sums[query] = top + std::log(sum);
      for (int64_t key = 0; key < k.shape[2]; ++key) {
        for (int64_t place = 0; place < q.shape[3]; ++place)
          y[of_query(place)] += scores[key] / sum * v[of_key(key, place)];
      }
    });
    write(PORT(SDPA_FWD_ODESC), y);
    write(PORT(SDPA_FWD_STATSDESC), log_sums);
  }
#endif

  void pointwise() {
    const Object& settings = self_.part(PORT(POINTWISE_PW_DESCRIPTOR));
    const auto mode = settings.one<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
    Array x = read(PORT(POINTWISE_XDESC));
    Array b = read(PORT(POINTWISE_BDESC));
    Array t = read(PORT(POINTWISE_TDESC));
    const Shape shape = x.shape;
    for (Array* array : {&x, &b, &t}) {
      if (array->values.size() == 1 && shape.size() == 4) array->shape = Shape(4, 1);
      if (array->shape.size() == 5)
        array->shape = {array->shape[0], array->shape[1], array->shape[2], array->shape[3] * array->shape[4]};
    }
    each_place(x.shape, [&](const Place& at) {
      x[at] = mode == CUDNN_POINTWISE_GEN_INDEX ? at[settings.one<int64_t>(CUDNN_ATTR_POINTWISE_AXIS)]
                                                : apply(mode, x[at], b.within(x.shape, at), t.within(x.shape, at));
    });
    write(PORT(POINTWISE_YDESC), {shape, x.values});
  }

  void matmul() {
    Array a = factor(PORT(MATMUL_ADESC));
    Array b = factor(PORT(MATMUL_BDESC));
    Array c = filled({a.shape[0], a.shape[1], a.shape[2], b.shape[3]}, 0);
    each_place(c.shape, [&](const Place& at) {
      for (int64_t k = 0; k < a.shape[3]; ++k) {
        c[at] += a[{at[0], at[1], at[2], k}] * b[{at[0], at[1] * b.shape[1] / a.shape[1], k, at[3]}];
      }
    });
    write(PORT(MATMUL_CDESC), c);
  }

  void reduce() {
    const bool sums =
        self_.part(PORT(REDUCTION_DESC)).one<int>(CUDNN_ATTR_REDUCTION_OPERATOR) == CUDNN_REDUCE_TENSOR_ADD;
    Array x = read(PORT(REDUCTION_XDESC));
    Array y = filled(shape(PORT(REDUCTION_YDESC)), sums ? 0 : -INFINITY);
    each_place(x.shape, [&](const Place& at) {
      double& total = y.within(x.shape, at);
      total = sums ? total + x[at] : std::max(total, x[at]);
    });
    write(PORT(REDUCTION_YDESC), y);
  }

  /// The same memory under other strides.
  void reshape() {
    const Array x = read(PORT(RESHAPE_XDESC));
    Array y = filled(shape(PORT(RESHAPE_YDESC)), 0);
    std::map<int64_t, double> memory;
    for_each_offset(x.shape, row_major_strides(x.shape), strides(PORT(RESHAPE_XDESC)),
                    [&](int64_t from, int64_t to) { memory[to] = x.values[from]; });
    for_each_offset(y.shape, row_major_strides(y.shape), strides(PORT(RESHAPE_YDESC)),
                    [&](int64_t to, int64_t from) { y.values[to] = memory.at(from); });
    write(PORT(RESHAPE_YDESC), y);
  }

  /// The sum of `term` over the axes of `whole` on which `kept` is 1, times `factor`.
  static Array summed(const Shape& whole, const Shape& kept, double factor,
                      const std::function<double(const Place&)>& term) {
    Array sums = filled(kept, 0);
    each_place(whole, [&](const Place& at) { sums.within(whole, at) += term(at) * factor; });
    return sums;
  }

  void normalise() {
    const auto mode = self_.one<cudnnBackendNormMode_t>(PORT(NORM_FWD_MODE));
    Array x = read(PORT(NORM_FWD_XDESC));
    Array scale = read(PORT(NORM_FWD_SCALE_DESC));
    Array bias = read(PORT(NORM_FWD_BIAS_DESC));
    const Shape all = x.shape;
    const Shape sets = mode == CUDNN_BATCH_NORM ? scale.shape : Shape{all[0], 1, 1, 1};
    const double share = static_cast<double>(element_count(sets)) / element_count(all);
    Array mean = summed(all, sets, mode == CUDNN_RMS_NORM ? 0 : share, [&](const Place& at) { return x[at]; });
    Array inverse =
        summed(all, sets, share, [&](const Place& at) { return std::pow(x[at] - mean.within(all, at), 2); });
    for (double& value : inverse.values) value = 1 / std::sqrt(value + read(PORT(NORM_FWD_EPSILON_DESC)).values[0]);
    each_place(all, [&](const Place& at) {
      x[at] = (x[at] - mean.within(all, at)) * inverse.within(all, at) * scale.within(all, at) + bias.within(all, at);
    });
    write(PORT(NORM_FWD_YDESC), x);
    write(PORT(NORM_FWD_MEAN_DESC), mean);
    write(PORT(NORM_FWD_INV_VARIANCE_DESC), inverse);
  }

  void normalise_backward() {
    const bool centres = self_.one<cudnnBackendNormMode_t>(PORT(NORM_BWD_MODE)) != CUDNN_RMS_NORM;
    Array n = read(PORT(NORM_BWD_XDESC));
    Array dy = read(PORT(NORM_BWD_DYDESC));
    Array scale = read(PORT(NORM_BWD_SCALE_DESC));
    Array mean = read(PORT(NORM_BWD_MEAN_DESC));
    Array inverse = read(PORT(NORM_BWD_INV_VARIANCE_DESC));
    const Shape all = n.shape;
    each_place(all, [&](const Place& at) { n[at] = (n[at] - mean.within(all, at)) * inverse.within(all, at); });
    write(PORT(NORM_BWD_DSCALE_DESC), summed(all, scale.shape, 1, [&](const Place& at) { return dy[at] * n[at]; }));
    write(PORT(NORM_BWD_DBIAS_DESC), summed(all, scale.shape, 1, [&](const Place& at) { return dy[at]; }));
    each_place(all, [&](const Place& at) { dy[at] *= scale.within(all, at); });
    const double share = static_cast<double>(element_count(inverse.shape)) / element_count(all);
    Array level = summed(all, inverse.shape, centres ? share : 0, [&](const Place& at) { return dy[at]; });
    Array slope = summed(all, inverse.shape, share, [&](const Place& at) { return dy[at] * n[at]; });
    each_place(all, [&](const Place& at) {
      dy[at] = (dy[at] - level.within(all, at) - n[at] * slope.within(all, at)) * inverse.within(all, at);
    });
    write(PORT(NORM_BWD_DXDESC), dy);
  }

  const Object& self_;
  const Arguments& arguments_;
  std::map<const Object*, Array>& inner_;
  Inexactness inexactness_;
};

}  // namespace

void interpret(const std::vector<const Object*>& operations, const Arguments& arguments, Inexactness inexactness) {
  std::map<const Object*, Array> inner;
  for (const Object* operation : operations) Operation(*operation, arguments, inner, inexactness).run();
}

}  // namespace tbench::simulator
