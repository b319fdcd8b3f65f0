// A scale and a shift are written as arithmetic, which `patterns.cpp` then takes into the norm where it fits.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "workloads/import/call.hpp"

namespace tbench::onnx {
namespace {

/// A value for each channel, or for each group of channels, so that it broadcasts over the image `x`.
Term* for_each_channel(Term* values, const Term* x) {
  const int64_t channels = x->shape.at(1);
  const int64_t count = std::max<int64_t>(values->elements(), 1);
  Shape column(x->rank() - 1, 1);
  column[0] = channels;
  return reshape(broadcast(reshape(values, {count, 1}), {count, channels / count}), column);
}

Term* scaled_and_shifted(Call& call, Term* x) {
  return compute("a * b + c",
                 {x, cast(for_each_channel(call[1], x), x->dtype), cast(for_each_channel(call[2], x), x->dtype)});
}

Term* variance_of(Term* x, Term* mean, const Shape& axes) {
  Term* const centred = compute("a - b", {x, mean});
  return reduce(Fold::mean, compute("a * a", {centred}), axes);
}

TermList convert_batch_norm(Call& call) {
  const double epsilon = call.number("epsilon", 1e-5);
  const double momentum = call.number("momentum", 0.9);
  if (call.integer("spatial", 1) != 1) throw UsageError("it has statistics for each position");
  if (call.integer("training_mode", 0) == 0) {
    if (std::ranges::count(call.operation.outputs, "") + 1 < std::ssize(call.operation.outputs))
      throw UsageError("it is in the training mode of an old opset");
    return {inferred("batchnorm", {call[0], call[1], call[2], call[3], call[4]}, Params(Json{{"epsilon", epsilon}}))};
  }
  const Shape axes = joined({0}, axis_range(2, call[0]->rank()));
  Term* const mean = reduce(Fold::mean, call[0], axes);
  Term* const variance = variance_of(call[0], mean, axes);
  const auto running = [&](Term* old, Term* now) {
    return compute("a * b + c * d", {old, momentum, reshape(now, old->shape), 1 - momentum});
  };
  return {scaled_and_shifted(call, compute("(a - b) / sqrt(c + d)", {call[0], mean, variance, epsilon})),
          running(call[3], mean), running(call[4], variance)};
}

TermList convert_group_norm(Call& call) {
  call.ignore({"stash_type"});
  const int64_t groups = call.integer("num_groups", call[0]->shape.at(1));
  return {scaled_and_shifted(call, normalise_groups(call[0], groups, call.number("epsilon", 1e-5)))};
}

TermList convert_row_norm(Call& call) {
  call.ignore({"stash_type"});
  const bool centres = call.operation.type == "LayerNormalization";
  const Shape axes = axis_range(call.axis(-1), call[0]->rank());
  const double epsilon = call.number("epsilon", 1e-5);
  Term* y = cast(normalise(centres ? "layernorm" : "rmsnorm", call[0], axes, epsilon), call[1]->dtype);
  y = compute("a * b", {y, call[1]});
  if (call.has(2)) y = compute("a + b", {y, call[2]});
  if (call.operation.outputs.size() < 2) return {y};
  Term* const x = cast(call[0], DType::f32);
  Term* const mean = reduce(Fold::mean, x, axes);
  return {y, mean, compute("rsqrt(a + b)", {variance_of(x, mean, axes), epsilon})};
}

TermList convert_lrn(Call& call) {
  const auto size = call.get<int64_t>("size");
  if (size < 1 || size > 4096) throw UsageError("its size is {}", size);
  Shape before(call[0]->rank());
  Shape after(call[0]->rank());
  before.at(1) = (size - 1) / 2;
  after.at(1) = size / 2;
  Term* const squares = pad(compute("a * a", {call[0]}), before, after);
  Term* sum = slice(squares, 1, 0, call[0]->shape[1]);
  for (int64_t first = 1; first < size; ++first) sum = compute("a + b", {sum, slice(squares, 1, first, sum->shape[1])});
  Term* const base = compute("a * b + c", {sum, call.number("alpha", 1e-4) / size, call.number("bias", 1)});
  return {compute("a * pow(b, c)", {call[0], base, -call.number("beta", 0.75)})};
}

}  // namespace

Converters norm_converters() {
  return {{"BatchNormalization", convert_batch_norm},    {"GroupNormalization", convert_group_norm},
          {"InstanceNormalization", convert_group_norm}, {"LRN", convert_lrn},
          {"LayerNormalization", convert_row_norm},      {"RMSNormalization", convert_row_norm}};
}

}  // namespace tbench::onnx
