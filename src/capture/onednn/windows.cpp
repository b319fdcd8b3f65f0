// Convolutions and pools. oneDNN gives the output's size and the padding in front, and the rest follows from those.
#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "capture/onednn/primitive.hpp"
#include "capture/onednn/spelling.hpp"

namespace tbench::capture {
namespace {

/// Below any value of a tensor, and finite in f16.
constexpr int kNeverTheLargest = -60000;

struct WindowAxis {
  int64_t input, output, kernel, stride, dilation;
  /// Of the larger side: the input, or a deconvolution's output. Negative where some of it is left over.
  int64_t before, after;

  int64_t span() const { return (kernel - 1) * dilation + 1; }
};

using WindowAxes = std::vector<WindowAxis>;

WindowAxis axis_in(const Sizes& sizes, char name, bool is_transposed) {
  WindowAxis axis{.input = sizes.get({'i', name}),
                  .kernel = sizes.get({'k', name}),
                  .stride = sizes.get({'s', name}, 1),
                  .dilation = sizes.find({'d', name}).value_or(0) + 1};
  if (axis.dilation < 1) throw UsageError("`d{}` is negative", name);
  const std::optional<int64_t> padding = sizes.find({'p', name});
  if (sizes.find({'o', name})) {
    axis.output = sizes.get({'o', name});
  } else {
    const int64_t margins = 2 * padding.value_or(0);
    axis.output = is_transposed ? (axis.input - 1) * axis.stride + axis.span() - margins
                                : (axis.input + margins - axis.span()) / axis.stride + 1;
    if (axis.output < 1 || axis.output > INT32_MAX) throw UsageError("`o{}` would be {}", name, axis.output);
  }
  const auto [small, large] = is_transposed ? std::pair(axis.input, axis.output) : std::pair(axis.output, axis.input);
  const int64_t margins = (small - 1) * axis.stride + axis.span() - large;
  axis.before = padding.value_or(sizes.find({'o', name}) ? margins / 2 : 0);
  axis.after = margins - axis.before;
  return axis;
}

Shape each_of(const WindowAxes& axes, const auto& size_of) {
  Shape sizes;
  for (const WindowAxis& axis : axes) sizes.push_back(std::invoke(size_of, axis));
  return sizes;
}

void put_unless(Json& keys, const char* key, const Shape& sizes, const Shape& usual) {
  if (sizes != usual) keys[key] = window_text(sizes);
}

bool has_window_of_padding(const WindowAxis& axis) {
  return axis.before >= axis.span() || (axis.output - 1) * axis.stride - axis.before >= axis.input ||
         (axis.dilation > axis.input && axis.before > 0);
}

/// Moves the margins that the op's own keys cannot hold into a `pad` node. Null if there are none.
Json split_off_pad(WindowAxes& axes, const Primitive& primitive) {
  const bool is_pool = primitive.kind == "pool";
  const bool takes_all = is_pool && std::ranges::any_of(axes, has_window_of_padding);
  const int64_t sign = primitive.kind == "deconv" ? -1 : 1;
  Shape before, after;
  for (WindowAxis& axis : axes) {
    // Less than a stride that is left over at the end is lost in the rounding of the output's size.
    before.push_back(sign * (takes_all || axis.before < 0 ? std::exchange(axis.before, 0) : 0));
    after.push_back(sign * (takes_all || axis.after <= -axis.stride ? std::exchange(axis.after, 0) : 0));
  }
  if (before == Shape(axes.size(), 0) && after == before) return nullptr;
  Json pad{{"op", "pad"}, {"before", before}, {"after", after}};
  if (takes_all && primitive.algorithm == "max") pad["value"] = kNeverTheLargest;
  return pad;
}

/// With the same padding at both ends wherever that gives the output's size, as in PyTorch.
void put_margins(Json& keys, const WindowAxes& axes, bool is_transposed) {
  const auto usual_after = [](const WindowAxis& axis) {
    const int64_t spare = axis.before - axis.after;
    return spare >= 0 && spare < axis.stride ? axis.before : std::max<int64_t>(axis.after, 0);
  };
  const Shape none(axes.size(), 0), before = each_of(axes, &WindowAxis::before);
  put_unless(keys, "padding", before, none);
  put_unless(keys, "padding_after", each_of(axes, usual_after), before);
  if (!is_transposed) return;
  put_unless(keys, "output_padding",
             each_of(axes, [&](const WindowAxis& axis) { return usual_after(axis) - axis.after; }), none);
}

std::string_view window_op(const Primitive& primitive) {
  if (primitive.kind != "pool") return primitive.kind == "conv" ? "conv" : "conv_transpose";
  if (primitive.algorithm == "max") return "maxpool";
  if (primitive.algorithm.starts_with("avg")) return "avgpool";
  throw Unsupported("tbench has no pool {}", primitive.algorithm);
}

}  // namespace

Chain window_chain(const Primitive& primitive) {
  const bool is_pool = primitive.kind == "pool", is_transposed = primitive.kind == "deconv";
  const Sizes sizes(primitive.problem, is_pool ? "mb ic i* o* k* s* p* d*" : "g mb ic oc i* o* k* s* p* d*");
  WindowAxes axes;
  for (const char name : sizes.axes()) axes.push_back(axis_in(sizes, name, is_transposed));
  if (axes.empty()) throw UsageError("it has no `id`, `ih` or `iw`");
  Shape input{primitive.batch > 0 ? primitive.batch : sizes.get("mb", 2), sizes.get("ic")};
  Shape output{input[0], is_pool ? input[1] : sizes.get("oc")};
  for (const WindowAxis& axis : axes) {
    input.push_back(axis.input);
    output.push_back(axis.output);
  }

  const Shape ones(axes.size(), 1), kernel = each_of(axes, &WindowAxis::kernel);
  const Json pad = split_off_pad(axes, primitive);
  Json keys{{"op", fmt::format("{}{}d", window_op(primitive), axes.size())}};
  if (!is_pool) keys["filters"] = output[1];
  keys["kernel"] = window_text(kernel);
  put_unless(keys, "stride", each_of(axes, &WindowAxis::stride), is_pool ? kernel : ones);
  put_margins(keys, axes, is_transposed);
  put_unless(keys, "dilation", each_of(axes, &WindowAxis::dilation), ones);
  if (sizes.find("g") > 1) keys["groups"] = sizes.get("g");
  if (!is_pool && primitive.has_bias) keys["bias"] = true;
  if (primitive.algorithm == "avg_np" || primitive.algorithm == "avg_exclude_padding")
    keys["count_include_pad"] = false;

  Chain chain{{Layer{std::move(keys)}}, std::move(output)};
  if (!pad.is_null()) chain.layers.insert(is_transposed ? chain.layers.end() : chain.layers.begin(), Layer{Json(pad)});
  chain.layers.front().inputs = {std::move(input)};
  return chain;
}

}  // namespace tbench::capture
