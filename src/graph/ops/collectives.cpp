#include "base/parallel.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/sum.hpp"

namespace tbench::ops {
namespace {

/// Gathers and adds in float64, so that it shares no arithmetic with the sum under test.
std::vector<Estimate> sum_over_ranks(const ReferenceCall& call, size_t input) {
  constexpr int64_t kChunk = 1 << 16;  // bounds the memory that many ranks take
  const int ranks = call.ranks != nullptr ? call.ranks->size() : 1;
  const Values x = call.inputs[input]->all();
  std::vector<Estimate> sums(element_count(call.input_shape(input)));
  for (int64_t first = 0; first < std::ssize(sums); first += kChunk) {
    std::vector<float> mine(std::min(kChunk, std::ssize(sums) - first));
    for (size_t i = 0; i < mine.size(); ++i) mine[i] = x[first + i];
    std::vector<float> all = mine;
    all.resize(mine.size() * ranks);
    if (ranks > 1) call.ranks->gather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
    in_parallel(mine.size(), all.size(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        Sum sum;
        for (int rank = 0; rank < ranks; ++rank) sum.add(all[rank * mine.size() + i]);
        // A ring rounds to the tensor's dtype at each rank.
        sums[first + i] = {sum.value,
                           std::isfinite(sum.value) ? call.precision.rounding * std::sqrt(ranks) * sum.magnitude() : 0};
      }
    });
  }
  return sums;
}

Evaluator allreduce_reference(const ReferenceCall& call) {
  std::vector<std::vector<Estimate>> sums(call.inputs.size());
  for (size_t input = 0; input < sums.size(); ++input) sums[input] = sum_over_ranks(call, input);
  return element_by_element([sums = std::move(sums)](int output, int64_t index) { return sums[output][index]; });
}

Tensors allreduce_outputs(const Graph& graph, const Node& node) {
  Tensors sums;
  for (const TensorId input : node.inputs) {
    const Tensor& tensor = graph.tensors[input];
    sums.push_back({sums.empty() ? "" : tensor.name, tensor.shape, tensor.dtype});
  }
  return sums;
}

}  // namespace

std::vector<Op> collectives() {
  return {{.name = "allreduce",
           .kind = OpKind::allreduce,
           .help = "The element-wise sum over all `ranks`",
           .shape_keys = {shape_key()},
           .outputs = allreduce_outputs,
           .flops = per_input_element(0),
           .reference = allreduce_reference}};
}

}  // namespace tbench::ops
