#pragma once

// A model between its file and the Graph: each tensor is a term of tbench's own ops. Unlike a Graph's tensors, terms
// may be scalars or empty, may be rewritten, and cost nothing if no output needs them.

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace tbench::onnx {

class Terms;
struct Term;
using TermList = std::vector<Term*>;

/// When a term's values can be had.
enum class Known {
  by_running,
  from_data,  ///< from what `data` gives the inputs
  always,
};

struct Term {
  /// One of tbench's ops; or `input`, `stored` for any constant, or `sequence` for a list of its inputs.
  std::string op;
  TermList inputs;
  Params keys;
  Shape shape;
  /// The file's type. `f32` becomes the case's dtype in the Graph.
  DType dtype = DType::f32;
  std::optional<Function> function;
  /// Of a term with no inputs.
  std::function<HostTensor()> read;
  /// Of the file's node, input or initializer.
  std::string name;

  Known known = Known::always;
  /// A stored parameter, perhaps in another order or shape.
  bool is_weight = false;
  bool needs_weights = false;
  /// Whether it comes from an op on images, and so will lie in the graph's layout.
  bool is_image = false;
  /// Of the longest chain of known terms that ends here.
  int depth = 0;
  /// Live terms and outputs that read it, while patterns are recognised.
  int readers = 0;
  std::optional<HostTensor> remembered;
  Terms* all = nullptr;

  int64_t rank() const { return std::ssize(shape); }
  int64_t elements() const { return element_count(shape); }
  bool is_constant() const { return known == Known::always; }
  bool is(Function some) const { return function == some; }
};

/// Owns the terms of one model, in the order in which they were made.
class Terms : public std::enable_shared_from_this<Terms> {
 public:
  /// Fills in what follows from the inputs. A term without elements becomes a constant.
  Term* add(Term term);
  std::deque<Term>& in_order() { return terms_; }

  /// For the terms that are made from now on.
  std::string current_name;

 private:
  std::deque<Term> terms_;
};

/// The terms that `outputs` need, each after its inputs and otherwise in the file's order. It counts their `readers`.
TermList live_terms(const TermList& outputs);

/// As the Graph has it, where a scalar is {1}.
inline Shape stored_shape(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

}  // namespace tbench::onnx
