#include "capture/pytorch/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "suite/limits.hpp"

namespace tbench::capture {
namespace {

Shape integers_of(const Json& list) {
  const auto is_integer = [](const Json& item) {
    return item.is_number_integer() && item >= -0x1p40 && item <= 0x1p40;
  };
  if (!list.is_array() || list.size() > suite::kMaxAxes || !std::ranges::all_of(list, is_integer))
    throw Unsupported("an argument is not what the operator takes");
  return list.get<Shape>();
}

Shape shape_of_tensor(const Json& dims) {
  Shape shape = integers_of(dims);
  if (shape.empty()) return {1};
  if (std::ranges::min(shape) < 1) throw Unsupported("a tensor is empty");
  element_count(shape);
  return shape;
}

const std::map<std::string, std::string_view>& dtypes_by_cpp_name() {
  static const std::map<std::string, std::string_view> names{{"float", "f32"},
                                                             {"c10::BFloat16", "bf16"},
                                                             {"c10::Half", "f16"},
                                                             {"long int", "i64"},
                                                             {"long", "i64"},
                                                             {"long long", "i64"},
                                                             {"__int64", "i64"},
                                                             {"int", "i32"},
                                                             {"short int", "i16"},
                                                             {"signed char", "i8"},
                                                             {"unsigned char", "u8"},
                                                             {"bool", "bool"},
                                                             {"struct c10::BFloat16", "bf16"},
                                                             {"struct c10::Half", "f16"}};
  return names;
}

}  // namespace

const Json& Arguments::entry(std::string_view list, size_t position) const {
  static const Json kAbsent;
  const auto found = lists_.find(list);
  return found != lists_.end() && found->is_array() && first_ + position < found->size() ? (*found)[first_ + position]
                                                                                         : kAbsent;
}

bool Arguments::is_tensor(size_t position) const {
  const Json& dims = entry("Input Dims", position);
  return dims.is_array() && !dims.empty();
}

Shape Arguments::shape(size_t position) const { return shape_of_tensor(entry("Input Dims", position)); }

std::vector<Shape> Arguments::shapes(size_t position) const {
  if (!is_tensor(position)) throw Unsupported("the profiler did not record the shapes in its list");
  std::vector<Shape> all;
  for (const Json& dims : entry("Input Dims", position)) all.push_back(shape_of_tensor(dims));
  return all;
}

std::string Arguments::dtype(size_t position) const {
  const Json& type = entry("Input type", position);
  const std::string name = type.is_string() ? type.get<std::string>() : "";
  if (!dtypes_by_cpp_name().contains(name)) throw Unsupported("tbench has no dtype {}", name);
  return std::string(dtypes_by_cpp_name().at(name));
}

Shape Arguments::order(size_t position) const {
  const Shape sizes = shape(position);
  Shape axes(sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  const Json& recorded = entry("Input Strides", position);
  const Shape strides = recorded.is_array() ? integers_of(recorded) : Shape();
  if (strides.size() != sizes.size()) return axes;
  // An axis of one element, or one that is broadcast, may have any stride, and keeps its place.
  Shape moving = axes;
  std::erase_if(moving, [&](int64_t axis) { return sizes[axis] == 1 || strides[axis] == 0; });
  Shape sorted = moving;
  std::ranges::stable_sort(sorted, std::greater(), [&](int64_t axis) { return strides[axis]; });
  for (size_t index = 0; index < moving.size(); ++index) axes[moving[index]] = sorted[index];
  return axes;
}

std::string Arguments::text(size_t position) const {
  if (!lists_.contains("Concrete Inputs"))
    throw Unsupported("its arguments were not recorded, as they are from PyTorch 2.1 on");
  const Json& value = entry("Concrete Inputs", position);
  return value.is_string() ? value.get<std::string>() : "";
}

std::optional<double> Arguments::number(size_t position) const {
  const std::string digits = text(position);
  double value = 0;
  const bool is_number = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc();
  return is_number && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Shape Arguments::integers(size_t position) const {
  constexpr size_t kLongestList = 400;
  const std::string list = text(position).substr(0, kLongestList);
  return integers_of(Json::parse(list.starts_with('[') ? list : "[" + list + "]", nullptr, /*allow_exceptions=*/false));
}

int64_t Arguments::integer(size_t position) const {
  const Shape all = integers(position);
  if (all.size() != 1) throw Unsupported("an argument is not what the operator takes");
  return all.front();
}

}  // namespace tbench::capture
