#pragma once

// One of the file's nodes as a converter sees it, and the converters, one file for each family of ops.

#include <map>
#include <set>
#include <string_view>

#include "base/error.hpp"
#include "onnx/body.hpp"
#include "workloads/import/constants.hpp"
#include "workloads/import/primitives.hpp"

namespace tbench::onnx {

/// Each getter throws a UsageError where the node lacks what it asks for.
class Call {
 public:
  /// `inputs` has null for one that is left out.
  Call(const Operation& operation, TermList inputs, Terms& terms)
      : operation(operation), terms(terms), inputs_(std::move(inputs)) {}

  const Operation& operation;
  Terms& terms;

  bool has(size_t input) const { return input < inputs_.size() && inputs_[input] != nullptr; }
  Term* operator[](size_t input) const;
  TermList tensors() const;
  TermList sequence(size_t input) const;

  bool has(std::string_view attribute) const { return operation.attributes.contains(attribute); }
  template <class Value>
  Value get(std::string_view attribute) {
    const auto found = operation.attributes.find(attribute);
    if (found == operation.attributes.end() || !std::holds_alternative<Value>(found->second))
      throw UsageError("its attribute '{}' is missing, or of another type", attribute);
    read_.insert(found->first);
    return std::get<Value>(found->second);
  }
  int64_t integer(std::string_view attribute, int64_t otherwise);
  double number(std::string_view attribute, double otherwise);
  std::string text(std::string_view attribute, const std::string& otherwise);
  Shape integers(std::string_view attribute, const Shape& otherwise);
  /// For what older opsets have as an attribute, and newer ones as an input.
  std::optional<Shape> integers_or_input(std::string_view attribute, size_t input);
  /// The attribute `axis` of the first input, counted from 0.
  int64_t axis(int64_t otherwise);

  /// For attributes that change no result.
  void ignore(std::initializer_list<std::string_view> attributes) { read_.insert(attributes); }
  /// An attribute that no converter has asked for could change the result.
  void require_all_attributes_read() const;

 private:
  TermList inputs_;
  std::set<std::string_view> read_;
};

/// Counted from 0, where a negative one counts from the end.
int64_t axis_among(int64_t rank, int64_t axis);
Shape axes_among(int64_t rank, Shape axes);
/// The dtype of a constant's `element_type`; float64 is `f32`.
DType constant_dtype(int element_type);
Term* stored_term(Terms& terms, const StoredTensor& tensor);

/// Gives the node's first few outputs.
using Converter = TermList (*)(Call&);
using Converters = std::map<std::string_view, Converter>;

Converters elementwise_converters();
Converters indexing_converters();
Converters norm_converters();
Converters product_converters();
Converters reduction_converters();
Converters resizing_converters();
Converters shape_converters();
Converters window_converters();

}  // namespace tbench::onnx
