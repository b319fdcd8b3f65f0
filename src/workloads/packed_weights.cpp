#include "workloads/packed_weights.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/op.hpp"
#include "graph/packed_product.hpp"
#include "workloads/weight_rows.hpp"

namespace tbench {
namespace {

/// Whether the ordinary ops take it.
bool is_plain(const Graph& graph, const std::vector<TensorId>& weight) {
  const DType dtype = graph.tensors[weight[0]].dtype;
  return weight.size() == 1 && (!is_half(dtype) || dtype == graph.dtype);
}

}  // namespace

WeightFormat weight_format_of(const Graph& graph, const Params& params) {
  const std::string name = params.has("weights") ? params.text("weights") : std::string(name_of(graph.dtype));
  if (name == name_of(graph.dtype) || (name == "f32" && graph.dtype == DType::tf32)) return {graph.dtype};
  if (graph.pass != Pass::forward) throw KeyError("pass", "`weights: {}` is for inference; use `pass: forward`", name);
  if (!is_float(graph.dtype) || graph.dtype == DType::f8)
    throw KeyError("dtype", "beside `weights`, the activations need 16 or 32 bits of floats");
  if (!name.starts_with("int")) {
    if (is_half(graph.dtype)) throw KeyError("weights", "{} weights need `dtype: f32` or `dtype: {}`", name, name);
    return {dtype_named(name)};
  }
  const int64_t group = params.integer("group_size");
  if (group % kQuantisedBlock != 0) throw KeyError("group_size", "it must be a multiple of {}", kQuantisedBlock);
  return {name == "int8" ? DType::i8 : DType::u8, group};
}

WeightValues seeded_weight(const std::string& name) {
  return {[name](uint64_t seed) -> RowReader { return std::bind_front(draw_row, seed_of(name, seed)); }};
}

WeightValues weight_from(std::function<HostTensor(uint64_t seed)> whole) {
  return {[whole = std::move(whole)](uint64_t seed) -> RowReader {
    return [all = whole(seed)](int64_t row, std::span<float> values) { all.read(row * std::ssize(values), values); };
  }};
}

TensorId add_float_weight(Graph& graph, const std::string& name, const Shape& shape, DType dtype, WeightValues values) {
  const auto given = [=, values = std::move(values)](uint64_t seed) {
    const std::optional<HostTensor> at_hand = values.in_place ? values.in_place(dtype) : std::nullopt;
    return at_hand ? *at_hand : rounded_rows(values.rows(seed), shape, dtype);
  };
  return add_source(graph, {.name = name, .shape = shape, .dtype = dtype, .role = Role::weight, .given = given});
}

std::vector<TensorId> add_weight(Graph& graph, const std::string& name, const Shape& shape, const WeightFormat& format,
                                 const WeightValues& values) {
  if (!format.is_quantised()) return {add_float_weight(graph, name, shape, format.stored, values)};
  if (shape[1] % format.group != 0)
    throw KeyError("group_size", "{} does not divide the rows of {}, which have {} elements", format.group, name,
                   shape[1]);
  const bool has_nibbles = format.stored == DType::u8;
  // Both come from one pass over the rows. The scales are small, and wait for whoever asks for them next.
  const auto last = std::make_shared<std::optional<std::pair<uint64_t, HostTensor>>>();
  const auto codes = [=](uint64_t seed) {
    QuantisedWeight both = quantised_rows(values.rows(seed), shape, format);
    last->emplace(seed, std::move(both.scales));
    return both.codes;
  };
  const auto scales = [=](uint64_t seed) {
    if (!*last || (*last)->first != seed) codes(seed);
    return std::exchange(*last, std::nullopt)->second;
  };
  return {add_source(graph, {.name = name + ".codes",
                             .shape = {shape[0], shape[1] / (has_nibbles ? 2 : 1)},
                             .dtype = format.stored,
                             .role = Role::weight,
                             .content = has_nibbles ? Content::nibbles : Content::numbers,
                             .given = codes}),
          add_source(graph, {.name = name + ".scales",
                             .shape = {shape[0], shape[1] / format.group},
                             .dtype = DType::f16,
                             .role = Role::constant,
                             .given = scales})};
}

TensorId Multiplier::linear(const std::string& name, TensorId x, const std::vector<TensorId>& weight, TensorId bias) {
  Node node{.name = name, .op = find_op(is_plain(graph_, weight) ? "linear" : "half_linear"), .inputs = {x}};
  if (weight.size() > 1) {
    std::vector<TensorId>& rounded = quantised_[x];
    if (rounded.empty())
      rounded = add_node(graph_, {.name = name + ".quantise", .op = find_op("quantise"), .inputs = {x}});
    node.op = find_op("quantised_linear");
    node.inputs = rounded;
  }
  node.inputs.insert(node.inputs.end(), weight.begin(), weight.end());
  if (bias != kNone) node.inputs.push_back(bias);
  node.params = Params(Json{{"features", graph_.tensors[weight[0]].shape[0]}, {"bias", bias != kNone}});
  return add_node(graph_, std::move(node))[0];
}

TensorId add_lookup(Graph& graph, const std::string& name, TensorId indices, std::vector<TensorId> table) {
  const Op* op = find_op(is_plain(graph, table) ? "embedding" : "packed_embedding");
  table.insert(table.begin(), indices);
  return add_node(graph, {.name = name, .op = op, .inputs = std::move(table)})[0];
}

}  // namespace tbench
