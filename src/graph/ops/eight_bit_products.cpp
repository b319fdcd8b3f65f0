#include "graph/eight_bit_product.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

/// The same as for the plain op.
template <class Result>
auto as_for_plain(std::function<Result(const Graph&, const Node&)> Op::* function) {
  return [function](const Graph& graph, const Node& node) {
    const Node plain = eight_bit_product_of(graph, node).plain;
    return (plain.op->*function)(graph, plain);
  };
}

Op eight_bit_op(std::string name, Images images) {
  return {.name = std::move(name),
          .kind = OpKind::eight_bit_product,
          .images = images,
          .multiplies = true,
          .rounds_only_outputs = true,
          .takes_integers = every_input,
          .outputs = as_for_plain(&Op::outputs),
          .flops = as_for_plain(&Op::flops),
          .reference = eight_bit_product_reference,
          .screens = true,
          .terms = as_for_plain(&Op::terms)};
}

}  // namespace

std::vector<Op> eight_bit_products() {
  return {eight_bit_op("eight_bit_matmul", Images::none), eight_bit_op("eight_bit_convolution", Images::always)};
}

}  // namespace tbench::ops
