#include "workloads/import/import.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "workloads/import/call.hpp"
#include "workloads/import/emission.hpp"
#include "workloads/import/patterns.hpp"

namespace tbench::onnx {
namespace {

constexpr int kDeepestBody = 32;
constexpr int64_t kMostOperations = 500'000;

const Converters& all_converters() {
  static const Converters all = [] {
    Converters merged;
    for (const auto family : {elementwise_converters, indexing_converters, norm_converters, product_converters,
                              reduction_converters, resizing_converters, shape_converters, window_converters}) {
      merged.merge(family());
    }
    return merged;
  }();
  return all;
}

/// The tensors that a body can name. Null is one whose node was refused.
struct Scope {
  const Scope* outer = nullptr;
  std::string prefix;
  int depth = 0;
  std::unordered_map<std::string, Term*> terms;

  Term* find(const std::string& name) const {
    if (const auto found = terms.find(name); found != terms.end()) return found->second;
    if (outer == nullptr) throw UsageError("no earlier node computes '{}'", name);
    return outer->find(name);
  }
};

/// It goes on past a node that it cannot take, so that one message names all that is missing.
class Walker {
 public:
  Walker(std::shared_ptr<const ModelFile> file, Terms& terms) : file_(std::move(file)), terms_(terms) {}

  TermList walk(const Body& body, Scope scope) {
    if (scope.depth > kDeepestBody) throw UsageError("functions or branches nest more than {} deep", kDeepestBody);
    for (const StoredTensor& tensor : body.initializers) {
      terms_.current_name = tensor.name;
      if (scope.terms.contains(tensor.name)) continue;
      if (has_dtype(tensor.name, tensor.element_type == kFloat64 ? 1 : tensor.element_type, scope))
        scope.terms[tensor.name] = stored_term(terms_, tensor);
    }
    for (const Operation& operation : body.operations) {
      if (++operations_ > kMostOperations) throw Error("it is past the limit of {} nodes", kMostOperations);
      const TermList results = results_or_refusal(operation, scope);
      for (size_t output = 0; output < operation.outputs.size(); ++output)
        scope.terms[operation.outputs[output]] = output < results.size() ? results[output] : nullptr;
    }
    TermList outputs;
    for (const std::string& name : body.outputs) outputs.push_back(scope.find(name));
    return outputs;
  }

  /// Where it has none, the tensor counts as refused.
  bool has_dtype(const std::string& name, int element_type, Scope& scope) {
    if (dtype_of(element_type)) return true;
    refuse(element_type == 0 ? "inputs that are no tensors" : "tensors of " + type_name(element_type), name);
    scope.terms[name] = nullptr;
    return false;
  }

  std::string refusals() const {
    std::vector<std::string> lines;
    for (const auto& [what, places] : refused_) {
      const std::string more = places.size() > 1 ? fmt::format(" and {} more", places.size() - 1) : "";
      lines.push_back(fmt::format("{} (at {}{})", what, places[0], more));
    }
    return fmt::format("{}", fmt::join(lines, "; "));
  }

 private:
  void refuse(const std::string& what, const std::string& place) { refused_[what].push_back(place); }

  TermList results_or_refusal(const Operation& operation, const Scope& scope) {
    const std::string name = scope.prefix + (operation.name.empty() ? operation.type : operation.name);
    try {
      TermList results = results_of(operation, scope, name);
      if (!results.empty() && results.size() < operation.outputs.size() && !operation.outputs.back().empty())
        refuse(fmt::format("{} with {} outputs", operation.type, operation.outputs.size()), name);
      return results;
    } catch (const UsageError& error) {
      refuse(fmt::format("{}, since {}", operation.type, error.what()), name);
    } catch (const std::out_of_range&) {
      refuse(operation.type + ", since its inputs or attributes do not fit together", name);
    } catch (const std::bad_optional_access&) {
      refuse(operation.type + ", since an input or attribute is missing", name);
    }
    return {};
  }

  /// None for a refused node, or one that comes after one.
  TermList results_of(const Operation& operation, const Scope& scope, const std::string& name) {
    const auto converter = all_converters().find(operation.type);
    const bool is_converted = converter != all_converters().end();
    if (!is_converted && operation.type != "If" && !has_definition(*file_, operation)) {
      refuse(operation.type, name);
      return {};
    }
    TermList inputs;
    for (const std::string& input : operation.inputs) {
      inputs.push_back(input.empty() ? nullptr : scope.find(input));
      if (!input.empty() && inputs.back() == nullptr) return {};
    }
    terms_.current_name = name;
    Call call(operation, inputs, terms_);
    if (operation.type == "If") {
      const auto branch =
          call.get<std::shared_ptr<const Body>>(number_of(call[0]) != 0 ? "then_branch" : "else_branch");
      return walk(*branch, {&scope, scope.prefix, scope.depth + 1});
    }
    if (!is_converted) return by_definition(operation, inputs, {nullptr, name + ".", scope.depth + 1});
    TermList results = converter->second(call);
    call.require_all_attributes_read();
    return results;
  }

  TermList by_definition(const Operation& operation, const TermList& inputs, Scope scope) {
    std::vector<std::optional<OperandType>> types;
    for (const Term* input : inputs)
      types.push_back(input != nullptr ? std::optional(OperandType{input->dtype, input->shape}) : std::nullopt);
    Body body = definition_of(file_, operation, types);
    for (size_t index = 0; index < body.inputs.size(); ++index) {
      const std::string& name = body.inputs[index].name;
      if (index < inputs.size() && inputs[index] != nullptr) {
        scope.terms[name] = inputs[index];
        continue;
      }
      for (Operation& inner : body.operations) std::ranges::replace(inner.inputs, name, std::string());
    }
    body.outputs.resize(std::min(body.outputs.size(), operation.outputs.size()));
    for (size_t index = 0; index < body.outputs.size(); ++index) {
      if (operation.outputs[index].empty()) scope.terms[body.outputs[index]] = nullptr;
    }
    return walk(body, std::move(scope));
  }

  std::shared_ptr<const ModelFile> file_;
  Terms& terms_;
  int64_t operations_ = 0;
  std::map<std::string, std::vector<std::string>> refused_;
};

/// Null for an input that only names an initializer.
Term* input_term(Terms& terms, const Graph& graph, const Port& port, const std::map<std::string, HostTensor>& known) {
  const auto tensor = std::ranges::find(graph.tensors, port.name, &Tensor::name);
  const auto given = known.find(port.name);
  if (tensor == graph.tensors.end() && given == known.end()) return nullptr;
  Term input{.op = "input", .dtype = constant_dtype(port.element_type), .name = port.name, .known = Known::by_running};
  if (!port.is_scalar) input.shape = tensor != graph.tensors.end() ? tensor->shape : given->second.shape();
  if (given != known.end()) {
    input.known = Known::from_data;
    input.read = [values = given->second, dtype = input.dtype] {
      return values.dtype() == dtype ? values : HostTensor(dtype, values.shape(), values.floats());
    };
  }
  return terms.add(std::move(input));
}

}  // namespace

void import_nodes(Graph& graph, const std::shared_ptr<const ModelFile>& file,
                  const std::map<std::string, HostTensor>& known_inputs) {
  if (!is_float(graph.dtype) || graph.dtype == DType::f8)
    throw KeyError("dtype", "it is the type of a model's floats, and so cannot be {}", name_of(graph.dtype));
  try {
    const Body body = main_body(file);
    const auto terms = std::make_shared<Terms>();
    Walker walker(file, *terms);
    Scope scope;
    for (const Port& port : body.inputs) {
      if (!walker.has_dtype(port.name, port.element_type, scope)) continue;
      if (Term* input = input_term(*terms, graph, port, known_inputs)) scope.terms[port.name] = input;
    }
    const TermList outputs = walker.walk(body, std::move(scope));
    if (std::ranges::count(outputs, nullptr) != 0) throw UsageError("they lack {}", walker.refusals());
    for (size_t index = 0; index < outputs.size(); ++index) {
      if (outputs[index]->op == "sequence" || outputs[index]->elements() == 0)
        throw UsageError("its output '{}' is empty, or no tensor", body.outputs[index]);
    }
    recognise_patterns(outputs);
    emit_model(graph, outputs);
  } catch (const Error& error) {
    throw KeyError("impl", "tbench's own kernels cannot run {}: {}", file->files()[0].filename().string(),
                   error.what());
  }
}

}  // namespace tbench::onnx
