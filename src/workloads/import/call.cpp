#include "workloads/import/call.hpp"

#include <algorithm>

namespace tbench::onnx {

Term* Call::operator[](size_t input) const {
  if (!has(input)) throw UsageError("its input {} is missing", input);
  if (inputs_[input]->op == "sequence") throw UsageError("its input {} is a sequence", input);
  return inputs_[input];
}

TermList Call::tensors() const {
  TermList all{(*this)[0]};
  for (size_t input = 1; input < inputs_.size(); ++input) all.push_back((*this)[input]);
  return all;
}

TermList Call::sequence(size_t input) const {
  if (!has(input) || inputs_[input]->op != "sequence") throw UsageError("its input {} is no sequence", input);
  return inputs_[input]->inputs;
}

int64_t Call::integer(std::string_view attribute, int64_t otherwise) {
  return has(attribute) ? get<int64_t>(attribute) : otherwise;
}

double Call::number(std::string_view attribute, double otherwise) {
  return has(attribute) ? get<double>(attribute) : otherwise;
}

std::string Call::text(std::string_view attribute, const std::string& otherwise) {
  return has(attribute) ? get<std::string>(attribute) : otherwise;
}

Shape Call::integers(std::string_view attribute, const Shape& otherwise) {
  if (!has(attribute)) return otherwise;
  auto values = get<Shape>(attribute);
  for (int64_t& value : values) value = std::clamp(value, -kEndless, kEndless);
  return values;
}

std::optional<Shape> Call::integers_or_input(std::string_view attribute, size_t input) {
  if (has(attribute)) return integers(attribute, {});
  return has(input) ? std::optional(integers_of((*this)[input])) : std::nullopt;
}

int64_t Call::axis(int64_t otherwise) { return axis_among((*this)[0]->rank(), integer("axis", otherwise)); }

void Call::require_all_attributes_read() const {
  for (const auto& [name, value] : operation.attributes) {
    if (!read_.contains(name)) throw UsageError("tbench does not take its attribute '{}'", name);
  }
}

int64_t axis_among(int64_t rank, int64_t axis) {
  if (axis < -rank || axis >= rank) throw UsageError("a tensor with {} axes has no axis {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Shape axes_among(int64_t rank, Shape axes) {
  for (int64_t& axis : axes) axis = axis_among(rank, axis);
  if (std::set(axes.begin(), axes.end()).size() != axes.size()) throw UsageError("it names an axis twice");
  return axes;
}

DType constant_dtype(int element_type) {
  const std::optional<DType> dtype = element_type == kFloat64 ? DType::f32 : dtype_of(element_type);
  if (!dtype) throw UsageError("tbench has no {}", type_name(element_type));
  return *dtype;
}

Term* stored_term(Terms& terms, const StoredTensor& tensor) {
  const DType dtype = constant_dtype(tensor.element_type);
  const bool is_weight = is_float(dtype) && element_count(tensor.shape) > 1;
  return terms.add({.op = "stored",
                    .shape = tensor.shape,
                    .dtype = dtype,
                    .read = tensor.values,
                    .is_weight = is_weight,
                    .needs_weights = is_weight});
}

}  // namespace tbench::onnx
