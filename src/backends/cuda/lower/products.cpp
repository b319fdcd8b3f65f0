// matmul, linear and its gradients.
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

/// `matrices` for a factor that has only `own` of the batch's axes. cuBLASLt repeats one matrix by itself.
View repeated_matrices(Lowering& lowering, const View& stored, const Shape& own, const Shape& batch, int64_t rows,
                       int64_t columns, bool transposed) {
  const auto with_matrix = [&](Shape shape) {
    shape.insert(shape.end(), {transposed ? columns : rows, transposed ? rows : columns});
    return shape;
  };
  if (own == batch) return matrices(lowering, stored, element_count(batch), rows, columns, transposed);
  if (element_count(own) > 1) {
    const View repeated = expanded(lowering.row_major(stored, with_matrix(own)), with_matrix(batch));
    return matrices(lowering, repeated, element_count(batch), rows, columns, transposed);
  }
  View one = matrices(lowering, stored, 1, rows, columns, transposed);
  one.shape[0] = element_count(batch);
  one.strides[0] = 0;
  return one;
}

bool multiply(Lowering& lowering, const Gemm& gemm) { return lowering.add(lowering.device.cublas.plan(gemm)); }

/// For sizes at which cuBLASLt has no epilogue. The product stays in `f32`, so that it is rounded only once.
bool multiply_then_finish(Lowering& lowering, const Gemm& gemm) {
  const View product = lowering.scratch(DType::f32, gemm.d.shape);
  if (!multiply(lowering, {gemm.a, gemm.b, product})) return false;
  std::vector<View> addends;
  if (gemm.addend) addends.push_back(*gemm.addend);
  if (gemm.bias) addends.push_back(along(*gemm.bias, product.shape, 2));
  finish_apart(lowering, product, addends, gemm.relu ? Function::relu : Function::copy, gemm.d);
  return true;
}

}  // namespace

View matrices(Lowering& lowering, const View& stored, int64_t batch, int64_t rows, int64_t columns, bool transposed) {
  if (!transposed) return lowering.row_major(stored, {batch, rows, columns});
  return permuted(lowering.row_major(stored, {batch, columns, rows}), {0, 2, 1});
}

bool multiply_with_epilogue(Lowering& lowering, const Gemm& gemm) {
  return multiply(lowering, gemm) || multiply_then_finish(lowering, gemm);
}

bool cublas_product(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const auto [batch, m, n, k, transpose_a, transpose_b, of_a, of_b] = product_of(lowering.graph, node);
  const Epilogue epilogue = library_epilogue(lowering.graph, task);
  const Shape batches = broadcast_shape(of_a, of_b).value();
  Gemm gemm{.a = repeated_matrices(lowering, lowering.input(node, 0), of_a, batches, m, k, transpose_a),
            .b = repeated_matrices(lowering, lowering.input(node, 1), of_b, batches, k, n, transpose_b),
            .d = lowering.row_major_output(lowering.view(epilogue.output), {batch, m, n}),
            .relu = epilogue.activation.has_value()};
  if (epilogue.addend != kNone) gemm.addend = lowering.row_major(lowering.view(epilogue.addend), gemm.d.shape);
  if (node.inputs.size() > 2) gemm.bias = lowering.input(node, 2);
  return multiply_with_epilogue(lowering, gemm);
}

bool cublas_linear_backward_data(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Product sizes = product_of(lowering.graph, node);
  return multiply(lowering, {.a = matrices(lowering, lowering.input(node, 0), 1, sizes.m, sizes.n, false),
                             .b = matrices(lowering, lowering.input(node, 1), 1, sizes.n, sizes.k, false),
                             .d = lowering.row_major_output(lowering.output(node), {1, sizes.m, sizes.k})});
}

bool cublas_linear_backward_weights(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Product sizes = product_of(lowering.graph, node);
  const Gemm gemm{.a = matrices(lowering, lowering.input(node, 1), 1, sizes.n, sizes.m, true),
                  .b = matrices(lowering, lowering.input(node, 0), 1, sizes.m, sizes.k, false),
                  .d = lowering.row_major_output(lowering.output(node), {1, sizes.n, sizes.k})};
  if (!multiply(lowering, gemm)) return false;
  add_bias_gradient(lowering, node, gemm.a, 1);
  return true;
}

}  // namespace tbench::cuda
