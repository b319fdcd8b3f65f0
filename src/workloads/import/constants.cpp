// A constant is folded by the float64 reference of its op, so folding has no arithmetic of its own.
#include "workloads/import/constants.hpp"

#include <algorithm>
#include <cfloat>
#include <unordered_set>

#include "base/error.hpp"
#include "graph/op.hpp"
#include "workloads/import/emission.hpp"
#include "workloads/import/primitives.hpp"

namespace tbench::onnx {
namespace {

/// A shape, a list of pads or the like is far shorter.
constexpr int64_t kLongestList = 1 << 20;
constexpr int64_t kWorthRemembering = 4096;

class ExactOperand : public Operand {
 public:
  explicit ExactOperand(HostTensor values) : values_(std::move(values)) {}

  void read(const Stretch& stretch) override {
    for (int64_t i = 0; i < stretch.count; ++i) stretch.set(i, {values_[stretch.first + i]});
  }
  Values all() override { return values_of(values_); }

 private:
  HostTensor values_;
};

HostTensor by_reference(const Graph& graph, const Node& node, const std::vector<HostTensor>& tensors) {
  std::deque<ExactOperand> operands;
  ReferenceCall call{graph, node, {}, {.largest = DBL_MAX}, nullptr};
  for (const TensorId input : node.inputs) call.inputs.push_back(&operands.emplace_back(tensors[input]));
  const Evaluator evaluate = node.op->reference(call);
  HostTensor result(graph.output(node).dtype, graph.output(node).shape);
  StretchBuffer room;
  for (int64_t first = 0; first < result.elements(); first += Stretch::kLongest) {
    const Stretch stretch = room.at(first, std::min(Stretch::kLongest, result.elements() - first));
    evaluate(0, stretch);
    for (int64_t i = 0; i < stretch.count; ++i) result.set(first + i, stretch.values[i]);
  }
  return result;
}

HostTensor computed(Term* term) {
  if (term->read) return term->read();
  if (term->op == "reshape") return evaluated(term->inputs[0]);
  if (term->op == "permute") {
    const Shape strides = picked(row_major_strides(term->inputs[0]->shape), term->keys.integers("axes"));
    return load_strided(evaluated(term->inputs[0]).bytes().data(), term->dtype, term->shape, strides);
  }
  Graph graph;
  const TensorId result = emit_alone(graph, term);
  std::vector<HostTensor> tensors(graph.tensors.size());
  for (const TensorId source : graph.sources()) tensors[source] = graph.tensors[source].given(0);
  for (const Node& node : graph.nodes) tensors[node.outputs[0]] = by_reference(graph, node, tensors);
  return tensors[result];
}

/// What is made from one large weight is made again each time, so that no copy of the weight stays.
bool is_worth_remembering(const Term& term) {
  const auto is_large = [](const Term* some) { return some->elements() > kWorthRemembering; };
  return !term.needs_weights || !is_large(&term) || std::ranges::count_if(term.inputs, is_large) > 1;
}

}  // namespace

Term* table(Terms& terms, DType dtype, Shape shape, std::function<double(int64_t)> element) {
  const auto read = [dtype, shape = stored_shape(shape), element = std::move(element)] {
    HostTensor values(dtype, shape);
    for (int64_t index = 0; index < values.elements(); ++index) values.set(index, element(index));
    return values;
  };
  return terms.add({.op = "stored", .shape = std::move(shape), .dtype = dtype, .read = read});
}

Term* filled(Terms& terms, DType dtype, const Shape& shape, double value) {
  return broadcast(table(terms, dtype, {}, [=](int64_t) { return value; }), shape);
}

Term* index_list(Terms& terms, const Shape& values) {
  return table(terms, DType::i64, {std::ssize(values)}, [=](int64_t index) -> double { return values[index]; });
}

Term* positions_along(Terms& terms, const Shape& shape, int64_t axis) {
  Shape line(shape.size(), 1);
  line.at(axis) = shape[axis];
  return table(terms, DType::i64, line, [](int64_t index) -> double { return index; });
}

HostTensor evaluated(Term* term) {
  if (term->remembered) return *term->remembered;
  const auto values = std::make_shared<HostTensor>(computed(term));
  HostTensor shaped(term->dtype, stored_shape(term->shape), values->bytes().data(), values);
  if (is_worth_remembering(*term)) term->remembered = shaped;
  return shaped;
}

void require_known(Term* term) {
  if (term->known != Known::by_running) return;
  std::unordered_set<Term*> seen;
  for (TermList pending{term}; !pending.empty();) {
    Term* next = pending.back();
    pending.pop_back();
    if (next->known != Known::by_running || !seen.insert(next).second) continue;
    if (next->op == "input")
      throw UsageError("it needs the values of the input '{}' before running; give them under `data`", next->name);
    pending.insert(pending.end(), next->inputs.begin(), next->inputs.end());
  }
  throw UsageError("a size depends on what the model computes");
}

std::vector<double> numbers_of(Term* term) {
  require_known(term);
  if (term->elements() > kLongestList) throw UsageError("more than {} values would decide a shape", kLongestList);
  std::vector<double> numbers(term->elements());
  const HostTensor values = numbers.empty() ? HostTensor() : evaluated(term);
  for (int64_t index = 0; index < values.elements(); ++index) numbers[index] = values[index];
  return numbers;
}

Shape integers_of(Term* term) {
  Shape integers;
  for (const double number : numbers_of(term))
    integers.push_back(static_cast<int64_t>(round_to(DType::i64, std::clamp<double>(number, -kEndless, kEndless))));
  return integers;
}

double number_of(Term* term) {
  if (term->elements() != 1) throw UsageError("it needs one number, and has a tensor of {}", shape_text(term->shape));
  return numbers_of(term)[0];
}

int64_t integer_of(Term* term) {
  number_of(term);  // refuses any other count
  return integers_of(term)[0];
}

std::optional<double> uniform_value(Term* term) {
  if (term->op == "broadcast") term = term->inputs[0];
  return term->is_constant() && term->elements() == 1 ? std::optional(evaluated(term)[0]) : std::nullopt;
}

}  // namespace tbench::onnx
