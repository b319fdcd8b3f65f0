#include "capture/onednn/spelling.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "suite/limits.hpp"

namespace tbench::capture {

std::vector<std::string_view> pieces_between(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

int64_t size_in(std::string_view text) {
  constexpr int64_t kLargest = 1'000'000'000;
  int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size() || size > kLargest || size < -kLargest)
    throw UsageError("{:.40?} is not a whole number up to {}", text, kLargest);
  return size;
}

double real_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(number))
    throw UsageError("{:.40?} is not a number", text);
  return number;
}

std::vector<Shape> shapes_in(std::string_view text) {
  std::vector<Shape> shapes;
  for (const std::string_view tensor : pieces_between(text, ':')) {
    Shape& shape = shapes.emplace_back();
    for (const std::string_view size : pieces_between(tensor, 'x')) shape.push_back(size_in(size));
    if (std::ranges::min(shape) < 0 || shape.size() > suite::kMaxAxes) throw UsageError("{:.40?} is no shape", tensor);
    if (std::ranges::min(shape) == 0) throw Unsupported("a tensor is empty");
    element_count(shape);
  }
  return shapes;
}

Sizes::Sizes(std::string_view text, std::string_view known) {
  const std::vector<std::string_view> keys = pieces_between(known, ' ');
  for (std::string_view rest = text; !rest.empty();) {
    if (rest.front() == '_') {
      rest.remove_prefix(1);
      continue;
    }
    const std::string key(rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz")));
    const bool is_of_axis = key.size() == 2 && std::string_view("dhw").find(key[1]) != text.npos &&
                            std::ranges::count(keys, std::string{key[0], '*'}) > 0;
    if (!is_of_axis && std::ranges::count(keys, key) == 0)
      throw UsageError("{:.20?} is none of the sizes that this kind of problem has: {}", key.empty() ? rest : key,
                       known);
    rest.remove_prefix(key.size());
    const std::string_view number =
        rest.substr(0, rest.find_first_not_of(key == "eps" ? "0123456789.e-" : "0123456789-"));
    if (key != "eps") values_[key] = size_in(number);
    rest.remove_prefix(number.size());
  }

  const auto has_axis = [&](char axis) {
    return std::ranges::any_of(std::string_view("iok"), [&](char prefix) { return values_.contains({prefix, axis}); });
  };
  axes_ = has_axis('d') ? "dhw" : has_axis('h') ? "hw" : has_axis('w') ? "w" : "";
  if (axes_.size() < 2 || std::ranges::any_of(axes_.substr(1), has_axis)) return;
  for (const char prefix : std::string_view("iokspd")) {
    const std::optional<int64_t> first = find({prefix, axes_.front()});
    for (const char axis : first ? axes_ : "") values_.try_emplace({prefix, axis}, *first);
  }
}

std::optional<int64_t> Sizes::find(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

int64_t Sizes::get(const std::string& key, std::optional<int64_t> otherwise) const {
  const std::optional<int64_t> size = find(key) ? find(key) : otherwise;
  if (!size) throw UsageError("it has no `{}`", key);
  if (*size == 0) throw Unsupported("a tensor is empty");
  if (*size < 0) throw UsageError("`{}` is {}", key, *size);
  return *size;
}

Shape Sizes::along_axes(char prefix) const {
  Shape sizes;
  for (const char axis : axes_) sizes.push_back(get({prefix, axis}));
  return sizes;
}

}  // namespace tbench::capture
