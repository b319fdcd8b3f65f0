#include "check/interpreter.hpp"

#include <algorithm>
#include <cfloat>

#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

/// The errors allowed to `node`, which follow from its coarsest dtype.
Precision precision_of(const Graph& graph, const Node& node, const InterpreterOptions& options) {
  Precision precision{.accumulation = 0x1p-22,
                      .largest = FLT_MAX,
                      .tile_rounding = options.tile_rounding,
                      .library = options.library,
                      .typical = options.typical};
  if (!is_float(graph.output(node).dtype)) return precision;  // exact, whatever the tolerance
  for (const auto& tensors : {node.op->rounds_only_outputs ? node.outputs : node.inputs, node.outputs}) {
    for (const TensorId id : tensors) {
      const DTypeTraits& traits = traits_of(graph.tensors[id].dtype);
      if (traits.kind != NumberKind::floating) continue;
      precision.rounding =
          std::max(precision.rounding, node.op->multiplies ? traits.product_rounding : traits.rounding);
      precision.underflow = std::max(precision.underflow, traits.underflow);
      precision.largest = std::min(precision.largest, traits.largest);
    }
  }
  if (node.op->multiplies) precision.rounding += options.algorithm_rounding;
  if (options.tolerance) {
    precision.rounding = *options.tolerance;
    precision.accumulation = std::min(precision.accumulation, *options.tolerance / 4);
  }
  if (options.typical) precision.rounding /= 2;  // to the nearest value
  return precision;
}

class GivenOperand : public Operand {
 public:
  GivenOperand(Values values, bool library) : values_(std::move(values)), library_(library) {}

  void read(const Stretch& stretch) override {
    if (stretch.count == 1) return stretch.set(0, estimate_of(values_[stretch.first], library_));
    values_.visit([&](auto all) {
      with_widest_vectors([stretch, from = all + stretch.first, library = library_](auto) {
        for (int64_t i = 0; i < stretch.count; ++i) stretch.set(i, estimate_of(from[i], library));
      });
    });
  }

  Values all() override { return values_; }

 private:
  /// A library may read a subnormal number as 0, and do anything with what is no number.
  static Estimate estimate_of(double value, bool library) {
    const double size = std::fabs(value);
    const double doubt = size < FLT_MIN ? 2 * size : (size < INFINITY ? 0 : kOpen);
    return {value, library ? doubt : 0};
  }

  Values values_;
  bool library_;
};

class ComputedOperand : public Operand {
 public:
  ComputedOperand(std::shared_ptr<PerThread<Evaluator>> evaluator, const ReferenceCall& call, int output,
                  bool read_twice)
      : evaluator_(std::move(evaluator)),
        output_(output),
        elements_(element_count(call.output_shape(output))),
        precision_(call.precision),
        settled_(call.node.is_elementwise()) {
    if (read_twice) remembered_.emplace(Remembered());
  }

  // Remembering one stretch keeps a chain in which each tensor is read twice from taking exponential time.
  void read(const Stretch& stretch) override {
    if (!remembered_) return compute(stretch);
    auto& [room, last] = remembered_->mine();
    if (stretch.first != last.first || stretch.count != last.count)
      compute(last = room.at(stretch.first, stretch.count));
    std::copy_n(last.values, stretch.count, stretch.values);
    std::copy_n(last.errors, stretch.count, stretch.errors);
  }

  Values all() override {
    if (!whole_) compute_all();
    return {.doubles = whole_.get()};
  }

  const float* all_errors() const override { return errors_.get(); }

  /// Of the tensor as a whole.
  double relative_error() {
    if (!whole_) compute_all();
    if (squared_values_ < squared_errors_ * 1e-6) return kOpen;  // the values cancel, and say nothing of the errors
    return squared_errors_ > 0 ? std::sqrt(squared_errors_ / squared_values_) : 0;
  }

 private:
  struct Remembered {
    StretchBuffer room;
    Stretch last{};
  };

  void compute(const Stretch& stretch) {
    evaluator_->mine()(output_, stretch);
    if (settled_) return;
    with_widest_vectors([stretch, precision = precision_](auto) {
      const double of_no_number = precision.library ? kOpen : 0;
      for (int64_t i = 0; i < stretch.count; ++i) {
        const auto [value, error] = stretch[i];
        // An exact zero stays exact: relu's gradient tests its output for that.
        const double underflow = std::fabs(value) + error != 0 ? precision.underflow : 0;
        const double of_number = error >= 0 ? error + underflow : kOpen;
        const double otherwise = error > DBL_MAX ? error : of_no_number;
        stretch.errors[i] = std::fabs(value) < INFINITY ? of_number : otherwise;
      }
    });
  }

  void compute_all() {
    whole_ = untouched_array<double>(elements_);
    errors_ = untouched_array<float>(elements_);
    in_parallel(elements_, elements_, [&](int64_t first, int64_t end) {
      const auto [of_values, of_errors] = compute_some(first, end);
#pragma omp critical(squares_of_operand)
      {
        squared_values_ += of_values;
        squared_errors_ += of_errors;
      }
    });
  }

  /// Gives the sums of the squares of the values and of the errors.
  std::pair<double, double> compute_some(int64_t first, int64_t end) {
    std::pair<double, double> squares;
    double errors[Stretch::kLongest];
    for (; first < end; first += Stretch::kLongest) {
      const Stretch stretch{first, std::min(Stretch::kLongest, end - first), &whole_[first], errors};
      compute(stretch);
      with_widest_vectors([&](auto) {
        double of_values = 0;
        double of_errors = 0;
#pragma omp simd reduction(+ : of_values, of_errors)
        for (int64_t i = 0; i < stretch.count; ++i) {
          of_values += std::fabs(stretch.values[i]) < INFINITY ? stretch.values[i] * stretch.values[i] : 0;
          of_errors += errors[i] * errors[i];
          errors_[first + i] = static_cast<float>(errors[i]);
        }
        squares.first += of_values;
        squares.second += of_errors;
      });
    }
    return squares;
  }

  std::shared_ptr<PerThread<Evaluator>> evaluator_;
  int output_;
  int64_t elements_;
  Precision precision_;
  bool settled_;  ///< whether the evaluator has seen to underflow and to what is no number
  std::optional<PerThread<Remembered>> remembered_;
  std::shared_ptr<double[]> whole_;
  std::shared_ptr<float[]> errors_;
  double squared_values_ = 0;
  double squared_errors_ = 0;
};

/// A computed tensor whose every element is one of its input's, and so owes its readers no error.
class SelectedOperand : public Operand {
 public:
  explicit SelectedOperand(Operand& computed) : computed_(computed) {}

  void read(const Stretch& stretch) override {
    computed_.read(stretch);
    std::fill_n(stretch.errors, stretch.count, 0);
  }

  Values all() override { return computed_.all(); }

 private:
  Operand& computed_;
};

/// The gradient of a maximum tests these for equality with the input, which any error would leave undecided.
bool only_selects(const Graph& graph, const Node& node) {
  return (node.is(OpKind::amax) || (node.is(OpKind::broadcast) && node.params.number("scale") == 1)) &&
         graph.input(node, 0).dtype == graph.output(node).dtype;
}

/// The relative error of each tensor that was computed, for the references that take their inputs as exact.
class InheritedErrors {
 public:
  void add(TensorId tensor, ComputedOperand& operand, double of_roundings) { all_[tensor] = {&operand, of_roundings}; }

  double of_roundings(TensorId tensor) const { return all_.contains(tensor) ? all_.at(tensor).second : 0; }

  /// Also what the data does to the errors. A reference multiplies this by a magnitude of about thrice its result.
  double of(TensorId tensor) const {
    if (!all_.contains(tensor)) return 0;
    const double measured = all_.at(tensor).first->relative_error() / 3;
    return measured >= 0 ? std::max(of_roundings(tensor), measured) : kOpen;
  }

 private:
  std::map<TensorId, std::pair<ComputedOperand*, double>> all_;
};

}  // namespace

Interpreter::Interpreter(const Graph& graph, std::span<const NodeId> nodes, const std::map<TensorId, Values>& given,
                         const InterpreterOptions& options) {
  for (const auto& [tensor, values] : given)
    operands_[tensor] = std::make_unique<GivenOperand>(values, options.library);
  std::map<TensorId, size_t> reads;  // a program reads its inputs once for each output
  for (const NodeId id : nodes) {
    for (const TensorId input : graph.nodes[id].inputs) reads[input] += graph.nodes[id].outputs.size();
  }
  InheritedErrors inherited;
  for (const NodeId id : nodes) {
    const Node& node = graph.nodes[id];
    ReferenceCall call{graph, node, {}, precision_of(graph, node, options), options.ranks, options.screening};
    const double own = call.precision.of_sum(node.op->terms ? node.op->terms(graph, node) : 1);
    double of_roundings = 0;
    double of_inputs = 0;
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const TensorId input = node.inputs[index];
      call.inputs.push_back((selected_.contains(input) ? selected_ : operands_).at(input).get());
      of_roundings = std::max(of_roundings, inherited.of_roundings(input));
      if (node.op->carries_errors_of && node.op->carries_errors_of(index)) continue;
      of_inputs = std::max(of_inputs, inherited.of(input));
      if (index == 0) call.precision.of_first_input = of_inputs;
    }
    call.precision.rounding += of_inputs;
    const auto evaluator = std::make_shared<PerThread<Evaluator>>(node.op->reference(call));
    const bool selects = of_roundings == 0 && only_selects(graph, node);
    for (int output = 0; output < node.outputs.size(); ++output) {
      const TensorId tensor = node.outputs[output];
      auto computed = std::make_unique<ComputedOperand>(evaluator, call, output, reads[tensor] > 1);
      if (selects) selected_[tensor] = std::make_unique<SelectedOperand>(*computed);
      if (!selects) inherited.add(tensor, *computed, of_roundings + own);
      operands_[tensor] = std::move(computed);
    }
  }
}

}  // namespace tbench
