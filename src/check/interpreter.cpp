#include "check/interpreter.hpp"

#include <algorithm>

#include "graph/op.hpp"

namespace tbench {
namespace {

class GivenOperand : public Operand {
 public:
  explicit GivenOperand(Values values) : values_(std::move(values)) {}
  Estimate at(int64_t index) override { return {values_[index], 0}; }
  Values all() override { return values_; }

 private:
  Values values_;
};

class ComputedOperand : public Operand {
 public:
  ComputedOperand(std::shared_ptr<Evaluator> evaluator, int output, int64_t elements, double underflow)
      : evaluator_(std::move(evaluator)), output_(output), elements_(elements), underflow_(underflow) {}

  // Remembering one element keeps a chain in which each tensor is read twice from taking exponential time.
  Estimate at(int64_t index) override {
    if (index != last_index_) {
      last_ = (*evaluator_)(output_, index);
      // An exact zero stays exact: relu's gradient tests its output for that.
      if (last_.value != 0 || last_.error != 0) last_.error += underflow_;
      last_index_ = index;
    }
    return last_;
  }

  Values all() override {
    if (whole_.empty()) {
      whole_.resize(elements_);
      for (int64_t index = 0; index < elements_; ++index) whole_[index] = (*evaluator_)(output_, index).value;
    }
    return {.doubles = whole_.data()};
  }

 private:
  std::shared_ptr<Evaluator> evaluator_;
  int output_;
  int64_t elements_;
  double underflow_;
  int64_t last_index_ = -1;
  Estimate last_;
  std::vector<double> whole_;
};

/// A computed tensor whose every element is one of its input's, and so owes its readers no error.
class SelectedOperand : public Operand {
 public:
  explicit SelectedOperand(Operand& computed) : computed_(computed) {}
  Estimate at(int64_t index) override { return {computed_.at(index).value, 0}; }
  Values all() override { return computed_.all(); }

 private:
  Operand& computed_;
};

/// The gradient of a maximum tests these for equality with the input, which any error would leave undecided.
bool only_selects(const Graph& graph, const Node& node) {
  return (node.is("amax") || (node.is("broadcast") && node.params.number("scale") == 1)) &&
         graph.input(node, 0).dtype == graph.output(node).dtype;
}

int64_t terms_of(const Graph& graph, const Node& node) { return node.op->terms ? node.op->terms(graph, node) : 1; }

/// Only these references carry each input element's error through to the output.
bool carries_errors(const Node& node) { return node.is_elementwise() || node.is("batchnorm"); }

}  // namespace

Precision precision_of(const Graph& graph, const Node& node, std::optional<double> tolerance) {
  // In f32 a rounding is allowed 8 ULP, which leaves room for a 4 ULP function; a half type gets 1 ULP.
  Precision precision{.rounding = 0x1p-20, .accumulation = 0x1p-22, .underflow = 0x1p-126};
  // The loss is f32 and a mean of many terms: a half type's allowance would hide all that the labels add to it.
  for (const auto& tensors : {node.is("cross_entropy") ? node.outputs : node.inputs, node.outputs}) {
    for (const TensorId id : tensors) {
      const DType dtype = graph.tensors[id].dtype;
      if (dtype == DType::bf16) precision.rounding = 0x1p-7;
      if (dtype == DType::f16) precision.rounding = std::max(precision.rounding, 0x1p-10);
      if (dtype == DType::f16) precision.underflow = 0x1p-23;
      // Tensor cores may cut both factors of a product to 10 bits without rounding.
      if (dtype == DType::tf32 && node.op->terms) precision.rounding = std::max(precision.rounding, 0x1p-9);
    }
  }
  if (tolerance) {
    precision.rounding = *tolerance;
    precision.accumulation = std::min(precision.accumulation, *tolerance / 4);
  }
  return precision;
}

Interpreter::Interpreter(const Graph& graph, std::span<const NodeId> nodes, const std::map<TensorId, Values>& given,
                         std::optional<double> tolerance, Ranks* ranks) {
  for (const auto& [tensor, values] : given) operands_[tensor] = std::make_unique<GivenOperand>(values);
  std::map<TensorId, double> inherited;  // the relative error of each tensor computed here
  for (const NodeId id : nodes) {
    const Node& node = graph.nodes[id];
    ReferenceCall call{graph, node, {}, precision_of(graph, node, tolerance), ranks};
    double from_inputs = 0;
    for (const TensorId input : node.inputs) {
      call.inputs.push_back((selected_.contains(input) ? selected_ : operands_).at(input).get());
      from_inputs = std::max(from_inputs, inherited[input]);
    }
    const double own = call.precision.of_sum(terms_of(graph, node));
    if (!carries_errors(node)) call.precision.rounding += from_inputs;
    const auto evaluator = std::make_shared<Evaluator>(node.op->reference(call));
    for (int output = 0; output < node.outputs.size(); ++output) {
      inherited[node.outputs[output]] = from_inputs + own;
      operands_[node.outputs[output]] = std::make_unique<ComputedOperand>(
          evaluator, output, graph.output(node, output).elements(), call.precision.underflow);
    }
    if (from_inputs == 0 && only_selects(graph, node)) {
      inherited[node.outputs[0]] = 0;
      selected_[node.outputs[0]] = std::make_unique<SelectedOperand>(*operands_[node.outputs[0]]);
    }
  }
}

}  // namespace tbench
