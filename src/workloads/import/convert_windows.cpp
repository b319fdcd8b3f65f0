// Convolutions and pools.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

/// The attributes that all windows share.
struct Sliding {
  Sliding(Call& call, const Shape& kernel_shape) : sizes(sizes_between(call[0]->shape, 2, call[0]->rank())) {
    const size_t axes = sizes.size();
    if (axes < 1 || axes > 3) throw UsageError("tbench's windows slide along one to three axes, not {}", axes);
    const auto list = [&](std::string_view attribute, const Shape& otherwise, size_t count, int64_t least) {
      Shape values = call.integers(attribute, otherwise);
      if (values.size() != count || std::ranges::min(values) < least || std::ranges::max(values) > 1 << 24)
        throw UsageError("it has the {} {}", attribute, shape_text(values));
      return values;
    };
    kernel = list("kernel_shape", kernel_shape, axes, 1);
    stride = list("strides", Shape(axes, 1), axes, 1);
    dilation = list("dilations", Shape(axes, 1), axes, 1);
    extra = list("output_padding", Shape(axes), axes, 0);
    const Shape pads = list("pads", Shape(2 * axes), 2 * axes, 0);
    before.assign(pads.begin(), pads.begin() + axes);
    after.assign(pads.begin() + axes, pads.end());
    auto_pad = call.text("auto_pad", "NOTSET");
    if (auto_pad == "VALID") before = after = Shape(axes);
  }

  bool is_same() const { return auto_pad.starts_with("SAME"); }
  int64_t span(size_t axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }

  /// Less than none lengthens the end.
  void share_out(size_t axis, int64_t total) {
    before[axis] = total < 0 ? 0 : (auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2);
    after[axis] = total - before[axis];
  }

  void pad_to_same() {
    for (size_t axis = 0; is_same() && axis < sizes.size(); ++axis)
      share_out(axis, std::max<int64_t>((sizes[axis] - 1) / stride[axis] * stride[axis] + span(axis) - sizes[axis], 0));
  }

  Json keys() const {
    return {
        {"kernel", kernel}, {"stride", stride}, {"padding", before}, {"padding_after", after}, {"dilation", dilation}};
  }
  std::string op(std::string_view stem) const { return fmt::format("{}{}d", stem, sizes.size()); }

  Shape sizes, kernel, stride, dilation, extra, before, after;
  std::string auto_pad;
};

void fit_transposed(Call& call, Sliding& window) {
  const Shape wanted = call.integers("output_shape", {});
  for (size_t axis = 0; axis < window.sizes.size(); ++axis) {
    const int64_t stretched = element_count(Shape{window.sizes[axis], window.stride[axis]});
    const int64_t whole = stretched - window.stride[axis] + window.span(axis) + window.extra[axis];
    if (!wanted.empty()) window.share_out(axis, whole - wanted.at(wanted.size() - window.sizes.size() + axis));
    if (wanted.empty() && window.is_same()) window.share_out(axis, whole - stretched);
    const int64_t cut = window.after[axis] - window.extra[axis];
    window.after[axis] = std::max<int64_t>(cut, 0);
    window.extra[axis] = std::max<int64_t>(-cut, 0);
  }
}

TermList convert_convolution(Call& call) {
  const bool is_transposed = call.operation.type == "ConvTranspose";
  const Shape& weight = call[1]->shape;
  Sliding window(call, sizes_between(weight, 2, call[1]->rank()));
  is_transposed ? fit_transposed(call, window) : window.pad_to_same();
  const int64_t groups = call.integer("group", 1);
  if (groups < 1) throw UsageError("it has {} groups", groups);
  Json keys = window.keys();
  keys.update({{"filters", is_transposed ? element_count(Shape{weight.at(1), groups}) : weight.at(0)},
               {"groups", groups},
               {"bias", call.has(2)}});
  if (is_transposed) keys["output_padding"] = window.extra;
  TermList inputs{call[0], call[1]};
  if (call.has(2)) inputs.push_back(call[2]);
  return {inferred(window.op(is_transposed ? "conv_transpose" : "conv"), inputs, Params(keys))};
}

Json pool_keys(Call& call, Sliding& window) {
  window.pad_to_same();
  Json keys = window.keys();
  const bool rounds_up = call.integer("ceil_mode", 0) != 0;
  if (rounds_up && window.auto_pad == "VALID")
    throw UsageError("runtimes differ on `ceil_mode` with the padding VALID");
  keys["ceil_mode"] = rounds_up && !window.is_same();
  return keys;
}

TermList convert_max_pool(Call& call) {
  call.ignore({"storage_order"});  // of the indices
  Sliding window(call, {});
  const DType dtype = call[0]->dtype;
  Term* const x = size_of(dtype) == 1 ? cast(call[0], DType::f32) : call[0];
  return {cast(inferred(window.op("maxpool"), {x}, Params(pool_keys(call, window))), dtype)};
}

TermList convert_average_pool(Call& call) {
  Sliding window(call, {});
  const Params keys(pool_keys(call, window));
  return {inferred(window.op("avgpool"), {call[0]},
                   keys.with("count_include_pad", call.integer("count_include_pad", 0) != 0))};
}

TermList convert_lp_pool(Call& call) {
  Sliding window(call, {});
  const Params keys(pool_keys(call, window));
  if (keys.flag("ceil_mode")) throw UsageError("tbench does not take its `ceil_mode`");
  const auto power = static_cast<double>(call.integer("p", 2));
  Term* const mean = inferred(window.op("avgpool"), {compute("pow(abs(a), b)", {call[0], power})},
                              keys.with("count_include_pad", true));
  return {compute("pow(a * b, c)", {mean, static_cast<double>(element_count(window.kernel)), 1 / power})};
}

}  // namespace

Converters window_converters() {
  return {{"AveragePool", convert_average_pool},
          {"Conv", convert_convolution},
          {"ConvTranspose", convert_convolution},
          {"LpPool", convert_lp_pool},
          {"MaxPool", convert_max_pool}};
}

}  // namespace tbench::onnx
