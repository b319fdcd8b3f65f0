#include "workloads/import/term.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/error.hpp"
#include "graph/op.hpp"

namespace tbench::onnx {
namespace {

constexpr size_t kMostTerms = 1'000'000;
constexpr int kMostAxes = 10;
/// Folding and rewriting recurse along such chains.
constexpr int kDeepestConstant = 1000;

void inherit_from_inputs(Term& term) {
  const Op* op = find_op(term.op);
  const Images images = op != nullptr ? op->images : Images::none;
  term.is_image = images == Images::always || (images == Images::if_4d && term.rank() == 4);
  for (const Term* input : term.inputs) {
    term.known = std::min(term.known, input->known);
    term.needs_weights |= input->needs_weights;
    term.is_image |= images != Images::none && input->is_image && input->rank() == term.rank();
    term.depth = std::max(term.depth, input->depth + 1);
  }
  term.is_weight = (term.op == "reshape" || term.op == "permute") && term.inputs[0]->is_weight;
  if (term.depth <= kDeepestConstant) return;
  if (term.is_constant()) throw UsageError("more than {} steps in a row work on constants alone", kDeepestConstant);
  term.known = Known::by_running;
}

}  // namespace

Term* Terms::add(Term term) {
  if (terms_.size() == kMostTerms) throw UsageError("the model is past the limit of {} steps", kMostTerms);
  if (term.rank() > kMostAxes) throw UsageError("a tensor has more than {} axes", kMostAxes);
  if (std::ranges::any_of(term.shape, [](int64_t size) { return size < 0; }))
    throw UsageError("a tensor would have the shape {}", shape_text(term.shape));
  Shape sizes = term.shape;
  std::ranges::replace(sizes, 0, 1);
  element_count(sizes);  // so that no product of some sizes overflows
  if (term.elements() == 0) term = {.op = "stored", .shape = term.shape, .dtype = term.dtype};
  if (!term.inputs.empty()) inherit_from_inputs(term);
  if (term.name.empty()) term.name = current_name;
  term.all = this;
  return &terms_.emplace_back(std::move(term));
}

TermList live_terms(const TermList& outputs) {
  std::deque<Term>& terms = outputs.at(0)->all->in_order();
  for (Term& term : terms) term.readers = 0;
  for (TermList pending = outputs; !pending.empty();) {
    Term* term = pending.back();
    pending.pop_back();
    if (term->readers++ == 0) pending.insert(pending.end(), term->inputs.begin(), term->inputs.end());
  }
  TermList live;
  std::unordered_set<const Term*> placed;
  // Only a rewritten term has inputs that were made after it, so this stays shallow.
  const std::function<void(Term*)> place = [&](Term* term) {
    if (!placed.insert(term).second) return;
    std::ranges::for_each(term->inputs, place);
    live.push_back(term);
  };
  for (Term& term : terms) {
    if (term.readers > 0) place(&term);
  }
  return live;
}

}  // namespace tbench::onnx
