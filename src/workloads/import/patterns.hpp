#pragma once

// What exporters take apart, put together again. A rule looks back from the last term of its pattern, and gives the
// term that is to replace it, or null.

#include "workloads/import/term.hpp"

namespace tbench::onnx {

void recognise_patterns(const TermList& outputs);

Term* as_activation(Term* term);
Term* as_attention(Term* term);

/// Whether a pattern may swallow a term without its work being done twice.
inline bool has_one_reader(const Term* term) { return term->readers <= 1; }

/// A term that is another times a number.
struct Scaled {
  Term* term;
  double factor;
};
std::optional<Scaled> as_scaled(Term* term);

}  // namespace tbench::onnx
