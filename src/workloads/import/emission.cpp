#include "workloads/import/emission.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/op.hpp"
#include "workloads/import/constants.hpp"
#include "workloads/import/primitives.hpp"
#include "workloads/layers.hpp"

namespace tbench::onnx {
namespace {

/// A mask's lowest `f32` must not become infinity in a narrower type, where 0 times it would be NaN.
double within_range(double value, DType dtype) {
  return std::isfinite(value) ? std::clamp(value, traits_of(dtype).lowest, traits_of(dtype).largest) : value;
}

HostTensor evaluated_as(Term* term, DType dtype) {
  HostTensor values = evaluated(term);
  if (values.dtype() == dtype) return values;
  HostTensor converted(dtype, values.shape());
  for (int64_t index = 0; index < values.elements(); ++index) converted.set(index, within_range(values[index], dtype));
  return converted;
}

class Emitter {
 public:
  /// With `only`, all other terms are constants.
  explicit Emitter(Graph& graph, Term* only = nullptr) : graph_(graph), only_(only) {
    for (const Tensor& input : graph.tensors) unique(input.name);
  }

  void emit_all(const TermList& outputs) {
    TermList live = live_terms(outputs);
    has_images_ = std::ranges::any_of(live, &Term::is_image);
    std::erase_if(live, [&](const Term* term) { return is_folded(term) || term->op == "input"; });
    for (const Term* term : live) {
      if (term->op != "reshape") main_terms_[term->name] = term;
    }
    for (Term* term : live) emit(term);
    for (Term* output : outputs) {
      TensorId tensor = operand(output, dtype_for(output), Role::constant);
      if (graph_.tensors[tensor].is_source() || graph_.is_output(tensor))
        tensor = apply(graph_, unique(output->name + ".copy"), "copy", {tensor});
      graph_.outputs.push_back(tensor);
    }
    mark_images(graph_);
    for (TensorId& output : graph_.outputs) {
      const Tensor image = graph_.tensors[output];
      if (!image.image) continue;
      const Params same_order(Json{{"axes", axis_range(0, std::ssize(image.shape))}});
      output = apply(graph_, unique(image.name + ".reorder"), "permute", {output}, same_order);
    }
  }

  TensorId emit(Term* term) try { return results_[term] = add_nodes(term); } catch (const UsageError& error) {
    throw UsageError("{}: {}", term->name, error.what());
  }

 private:
  /// Training must reach a weight through whatever is computed from it.
  bool is_folded(const Term* term) const {
    if (only_ != nullptr) return term != only_;
    return term->is_constant() && (graph_.pass == Pass::forward || !term->needs_weights || term->is_weight);
  }

  DType dtype_for(const Term* term) const { return term->dtype == DType::f32 ? graph_.dtype : term->dtype; }

  std::string unique(const std::string& name) {
    const int earlier = name_uses_[name]++;
    return earlier == 0 ? name : unique(fmt::format("{}_{}", name, earlier));
  }

  /// The last term of one of the file's nodes has its name, and the others are below that.
  std::string name_for(const Term* term) {
    const auto main = main_terms_.find(term->name);
    return unique(main == main_terms_.end() || main->second == term ? term->name : term->name + "." + term->op);
  }

  TensorId add_reshape(const std::string& name, TensorId x, const Shape& to) {
    return apply(graph_, name, "reshape", {x}, Params(Json{{"to", to}}));
  }

  TensorId add_constant(Term* term, DType dtype, Role role) {
    const Term* stored = term;
    while (stored->is_weight && !stored->inputs.empty()) stored = stored->inputs[0];
    return add_source(
        graph_, {.name = unique(stored->is_weight ? stored->name : term->name + ":constant"),
                 .shape = stored_shape(term->shape),
                 .dtype = dtype,
                 .role = term->is_weight ? role : Role::constant,
                 .given = [=, keep = term->all->shared_from_this()](uint64_t) { return evaluated_as(term, dtype); }});
  }

  /// The file's inputs stay row-major, and a reshape keeps them from being taken for images.
  TensorId add_model_input(const Term* term) {
    const TensorId input = std::ranges::find(graph_.tensors, term->name, &Tensor::name) - graph_.tensors.begin();
    const bool could_be_image = has_images_ && term->rank() >= 3 && term->rank() <= 5;
    return could_be_image ? add_reshape(unique(term->name + ".view"), input, term->shape) : input;
  }

  /// A term's result in whichever shape it has so far.
  TensorId result_of(Term* term) {
    if (!results_.contains(term)) results_[term] = add_model_input(term);
    return results_.at(term);
  }

  TensorId operand(Term* term, DType dtype, Role role = Role::weight) {
    if (const auto made = operands_.find({term, dtype}); made != operands_.end()) return made->second;
    TensorId tensor = is_folded(term) ? add_constant(term, dtype, role) : result_of(term);
    if (graph_.tensors[tensor].shape != stored_shape(term->shape)) {
      const std::string name = term->op == "reshape" ? name_for(term) : unique(term->name + ".reshape");
      tensor = add_reshape(name, tensor, stored_shape(term->shape));
    }
    if (graph_.tensors[tensor].dtype != dtype) tensor = add_cast(graph_, unique(term->name + ".cast"), tensor, dtype);
    return operands_[{term, dtype}] = tensor;
  }

  TensorId operand(Term* term) { return operand(term, dtype_for(term)); }

  /// Single numbers become part of the instruction, as long as a tensor is left to give the result its dtype.
  TensorId add_elementwise(Term* term) {
    const size_t first_value = term->is(Function::where) ? 1 : 0;
    const auto is_number = [&](Term* input) {
      return input->dtype != DType::boolean && input->elements() == 1 && input->is_constant();
    };
    const bool has_tensor = !std::all_of(term->inputs.begin() + first_value, term->inputs.end(), is_number) ||
                            (first_value == 1 && term->dtype == DType::f32);
    Instruction instruction{term->function.value()};
    std::vector<TensorId> tensors;
    for (size_t side = 0; side < term->inputs.size(); ++side) {
      Term* const input = term->inputs[side];
      if (is_number(input) && (has_tensor || side > first_value)) {
        const double value = evaluated(input)[0];
        *instruction.arguments()[side] =
            Argument::number(is_float(input->dtype) ? within_range(value, dtype_for(input)) : value);
        continue;
      }
      *instruction.arguments()[side] = Argument::input(std::ssize(tensors));
      tensors.push_back(operand(input));
    }
    return add_function(graph_, name_for(term), instruction, tensors);
  }

  TensorId add_op(Term* term) {
    const Node like{.op = find_op(term->op)};
    const bool is_norm = like.is(OpKind::batchnorm, OpKind::groupnorm, OpKind::layernorm, OpKind::rmsnorm);
    std::vector<TensorId> operands;
    for (Term* input : term->inputs) {
      const bool is_fixed = operands.size() >= 3 && like.is(OpKind::batchnorm, OpKind::attention);  // statistics, masks
      if (is_fixed && is_norm && graph_.pass != Pass::forward) break;
      const DType dtype = is_norm && !operands.empty() ? DType::f32 : dtype_for(input);
      operands.push_back(operand(input, dtype, is_fixed ? Role::constant : Role::weight));
    }
    const bool pools_image =
        term->op == "mean" && term->inputs[0]->is_image && term->keys.integers("axes") == axis_range(2, term->rank());
    if (pools_image) return apply(graph_, name_for(term), "global_avgpool", operands);
    return apply(graph_, name_for(term), term->op, operands, term->keys);
  }

  TensorId add_nodes(Term* term) {
    Term* const first = term->inputs.at(0);
    if (term->function) return add_elementwise(term);
    if (term->op == "reshape") return result_of(first);  // its reader asks for the shape
    if (term->op != "cast" && term->op != "broadcast") return add_op(term);
    const TensorId x = operand(first);
    if (term->op == "cast") return add_cast(graph_, name_for(term), x, dtype_for(term));
    return add_broadcast(graph_, name_for(term), x, with_rank(first->shape, term->shape.size()), term->shape);
  }

  Graph& graph_;
  Term* only_;
  bool has_images_ = false;
  std::unordered_map<std::string, int> name_uses_;
  std::unordered_map<std::string, const Term*> main_terms_;
  std::unordered_map<const Term*, TensorId> results_;
  std::map<std::pair<const Term*, DType>, TensorId> operands_;
};

}  // namespace

void emit_model(Graph& graph, const TermList& outputs) { Emitter(graph).emit_all(outputs); }

TensorId emit_alone(Graph& graph, Term* term) { return Emitter(graph, term).emit(term); }

}  // namespace tbench::onnx
