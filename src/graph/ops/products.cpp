// matmul and linear.
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/strided.hpp"
#include "graph/geometry.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/product.hpp"

namespace tbench::ops {
namespace {

double product_flops(const Graph& graph, const Node& node) {
  const Product product = product_of(graph, node);
  return 2.0 * product.batch * product.m * product.n * product.k;
}

Contraction contraction_of(const Product& product) {
  const auto& [batch, m, n, k, transpose_a, transpose_b, of_a, of_b] = product;
  const Shape sizes = *broadcast_shape(of_a, of_b);
  Loops batches;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    batches.push_back({sizes[axis], broadcast_strides(of_a)[axis] * m * k, broadcast_strides(of_b)[axis] * k * n,
                       row_major_strides(sizes)[axis] * m * n});
  }
  return {.batch = batches,
          .rows = {{.size = m, .a = transpose_a ? 1 : k, .c = n}},
          .columns = {{.size = n, .b = transpose_b ? k : 1, .c = 1}},
          .depth = {{.size = k, .a = transpose_a ? m : 1, .b = transpose_b ? 1 : n}}};
}

Evaluator matmul_reference(const ReferenceCall& call) {
  return product_reference(call, factor_of(call, 0), factor_of(call, 1),
                           {contraction_of(product_of(call.graph, call.node))}, call.output_shape().size() - 1);
}

Evaluator linear_data_reference(const ReferenceCall& call) {
  const Product forward = product_of(call.graph, call.node);
  return product_reference(call, factor_of(call, 0), factor_of(call, 1),
                           {contraction_of({1, forward.m, forward.k, forward.n, false, false})});
}

Evaluator linear_weights_reference(const ReferenceCall& call) {
  const Product forward = product_of(call.graph, call.node);
  const Contraction contraction = contraction_of({1, forward.n, forward.k, forward.m, true, false});
  return with_bias_gradient(call, product_reference(call, factor_of(call, 1), factor_of(call, 0), {contraction}),
                            {forward.m, forward.n, 1});
}

Tensors matmul_inputs(const Params& params) {
  const auto matrix = [&](const std::string& name, const char* rows, const char* columns) {
    Shape shape = params.has("batch_" + name) ? params.integers("batch_" + name) : Shape{};
    if (shape.empty() && params.integer("batch") > 1) shape = {params.integer("batch")};
    if (shape.size() > 10) throw KeyError("batch_" + name, "it can have at most 10 axes");
    if (params.flag("transpose_" + name)) std::swap(rows, columns);
    shape.insert(shape.end(), {params.integer(rows), params.integer(columns)});
    return Tensor{name, shape};
  };
  return {matrix("a", "m", "k"), matrix("b", "k", "n")};
}

Tensors matmul_output(const Graph& graph, const Node& node) {
  const Product product = product_of(graph, node);
  require_one_dtype(graph, node, 2);
  const auto leading = [&](size_t input) {
    const Shape& shape = graph.input(node, input).shape;
    return Shape(shape.begin(), shape.end() - 2);
  };
  Shape shape = *broadcast_shape(leading(0), leading(1));
  shape.insert(shape.end(), {product.m, product.n});
  return output_of(graph, node, shape);
}

void matmul_gradient(GradientBuilder& g) {
  const auto multiply = [&](TensorId left, bool transpose_left, TensorId right, bool transpose_right) {
    return g.add("matmul", {left, right},
                 Params(Json{{"transpose_a", transpose_left}, {"transpose_b", transpose_right}}));
  };
  const TensorId a = g.node.inputs[0];
  const TensorId b = g.node.inputs[1];
  const bool transpose_a = g.node.params.flag("transpose_a");
  const bool transpose_b = g.node.params.flag("transpose_b");
  const auto give = [&](size_t input, TensorId gradient) {
    g.give(input, g.summed_to(gradient, Shape(g.graph.input(g.node, input).shape)));
  };
  if (g.wants(0)) give(0, transpose_a ? multiply(b, transpose_b, g.dy, true) : multiply(g.dy, false, b, !transpose_b));
  if (g.wants(1)) give(1, transpose_b ? multiply(g.dy, true, a, transpose_a) : multiply(a, !transpose_a, g.dy, false));
}

Tensors linear_output(const Graph& graph, const Node& node) {
  const Product product = product_of(graph, node);
  const Tensor& x = graph.input(node, 0);
  require_operand(graph, node, 1, {product.n, product.k}, x.dtype);
  require_operand(graph, node, 2, {product.n}, x.dtype);
  Shape shape = x.shape;
  shape.back() = product.n;
  return output_of(graph, node, shape);
}

void linear_gradient(GradientBuilder& g) {
  if (g.wants(1) || g.wants(2)) g.give_all(g.add("linear_backward_weights", {g.node.inputs[0], g.dy}), 1);
  if (g.wants(0)) g.give_all(g.add("linear_backward_data", {g.dy, g.node.inputs[1]}));
}

auto size_of_product(int64_t Product::* size) {
  return [=](const Graph& graph, const Node& node) { return product_of(graph, node).*size; };
}

}  // namespace

std::vector<Op> products() {
  return {
      {.name = "matmul",
       .kind = OpKind::matmul,
       .help = "The product of two activations, a (m x k) and b (k x n)",
       .shape_keys = {{"m", KeyType::count, "", "Rows of the product"},
                      {"n", KeyType::count, "", "Columns of the product"},
                      {"k", KeyType::count, "", "Length of each sum"},
                      {"batch", KeyType::count, "1", "Independent products"},
                      optional_key("batch_a", KeyType::shape,
                                   "a's leading axes in place of `batch`; they broadcast with b's"),
                      optional_key("batch_b", KeyType::shape, "b's leading axes in place of `batch`")},
       .keys = {{"transpose_a", KeyType::flag, "false", "Store a as k x m"},
                {"transpose_b", KeyType::flag, "false", "Store b as n x k"}},
       .activations = 2,
       .multiplies = true,
       .case_inputs = matmul_inputs,
       .outputs = matmul_output,
       .flops = product_flops,
       .reference = matmul_reference,
       .screens = true,
       .terms = size_of_product(&Product::k),
       .gradient = matmul_gradient},
      {.name = "linear",
       .kind = OpKind::linear,
       .help = "A fully connected layer over the last axis; its weight may be packed before timing",
       .shape_keys = {shape_key()},
       .keys = {{"features", KeyType::count, "", "Size of the output's last axis"},
                {"bias", KeyType::flag, "true", "Add a bias"},
                {.name = "weights",
                 .type = KeyType::choice,
                 .help = "How weights are stored; as `dtype` by default. int8 and int4 also round the input to 8 bits",
                 .may_be_absent = true,
                 .choices = {"f32", "bf16", "f16", "int8", "int4"}},
                {"group_size", KeyType::count, "32", "Weights that share a scale, under int8 and int4"}},
       .multiplies = true,
       .outputs = linear_output,
       .flops = product_flops,
       .reference = matmul_reference,
       .screens = true,
       .terms = size_of_product(&Product::k),
       .gradient = linear_gradient},
      {.name = "linear_backward_data",
       .kind = OpKind::linear_backward_data,
       .is_gradient = true,
       .multiplies = true,
       .outputs = gradients_of(0, 1),
       .flops = product_flops,
       .reference = linear_data_reference,
       .screens = true,
       .terms = size_of_product(&Product::n)},
      {.name = "linear_backward_weights",
       .kind = OpKind::linear_backward_weights,
       .is_gradient = true,
       .multiplies = true,
       .outputs = gradients_of(1, 2),
       .flops = product_flops,
       .reference = linear_weights_reference,
       .screens = true,
       .terms = size_of_product(&Product::m)},
  };
}

}  // namespace tbench::ops
