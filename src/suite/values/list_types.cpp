#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/shape.hpp"
#include "base/text.hpp"
#include "suite/limits.hpp"
#include "suite/values/scalars.hpp"
#include "suite/values/value_types.hpp"
#include "suite/values/words.hpp"

namespace tbench::suite {
namespace {

constexpr std::string_view kPaddingWords[] = {"same", "valid"};

bool holds_a_list(const Yaml& list) { return std::ranges::any_of(list.items, &Yaml::is_list); }

bool is_one_size(const Yaml* item) {
  if (!item->is_scalar()) return item->is_empty();
  const std::string text = text_of(*item);
  return text.find_first_of("([,") == std::string::npos && split_sizes(text).size() == 1 &&
         !find_choice(text, kPaddingWords);
}

bool is_sweep_of_shapes(const Yaml& list) { return !std::ranges::all_of(list.items, is_one_size); }

bool is_sweep_of_windows(const Yaml& list) {
  if (is_sweep_of_shapes(list)) return true;
  std::vector<int64_t> sizes;
  std::vector<std::string> squares;
  for (const Yaml* item : list.items) {
    sizes.push_back(parse_integer(text_of(*item), 0));
    squares.push_back(fmt::format("{0}x{0}", sizes.back()));
  }
  if (std::set(sizes.begin(), sizes.end()).size() <= 1) return false;
  std::string one_value =
      sizes.size() == 2 ? shape_text(sizes) : fmt::format("HxW, such as {}x{},", sizes[0], sizes[1]);
  if (sizes.size() == 3) one_value += fmt::format(" or along three axes {}", shape_text(sizes));
  throw UsageError("[{}] could be one value or a sweep; write {} for one value, or [{}] for a sweep",
                   fmt::join(sizes, ", "), one_value, fmt::join(squares, ", "));
}

/// The integers of `8x64` or of `[8, 64]`.
Json read_integers(const Yaml& value, int64_t minimum, const Reading& reading) {
  Json integers = Json::array();
  if (value.is_list()) {
    for (const Yaml* item : value.items) {
      const bool as_written = reading.keeps_as_written(*item);
      integers.push_back(as_written ? Json(item->text) : Json(parse_integer(text_of(*item), minimum)));
    }
    return integers;
  }
  const std::string text = text_of(value);
  for (const std::string& size : split_sizes(text)) {
    if (!std::ranges::any_of(size, is_digit)) {
      throw UsageError("{} is not a list of integers; write it as in 8x64 or [8, 64]", shown(text));
    }
    integers.push_back(parse_integer(size, minimum));
  }
  return integers;
}

void check_shape(const Shape& shape) {
  if (shape.size() > kMaxAxes) {
    throw UsageError("{} axes are past the limit of {}; merge some of them", shape.size(), kMaxAxes);
  }
  element_count(shape);
}

Json read_shape(const Yaml& value, const Key&, const Reading& reading) {
  Json shape = read_integers(value, 1, reading);
  if (!reading.for_id) check_shape(shape.get<Shape>());
  return shape;
}

Json read_sizes(const Yaml& value, const Key&, const Reading& reading) {
  Json sizes = read_integers(value, -1, reading);
  check_shape(Shape(sizes.size(), 1));
  if (std::ranges::count(sizes, Json(0)) > 0 || std::ranges::count(sizes, Json(-1)) > 1) {
    throw UsageError("use sizes from 1, and -1 for at most one that follows from the others");
  }
  return sizes;
}

template <int64_t minimum>
Json read_window(const Yaml& value, const Key& key, const Reading& reading) {
  Json sizes = read_integers(value, minimum, reading);
  if (sizes.size() == 1) return Json(key.axes, sizes[0]);
  if (sizes.size() == key.axes) return sizes;
  constexpr std::string_view kEach[] = {"", ", or height and width as in 3x5",
                                        ", or depth, height and width as in 1x3x3"};
  throw UsageError("this has {} sizes; give one{}", sizes.size(), kEach[key.axes - 1]);
}

Json read_padding(const Yaml& value, const Key& key, const Reading& reading) {
  if (value.is_list() || std::ranges::any_of(text_of(value), is_digit)) return read_window<0>(value, key, reading);
  const std::string_view word = parse_choice(text_of(value), kPaddingWords);
  return reading.for_id && word == "valid" ? Json(key.axes, 0) : Json(word);
}

Json read_axes(const Yaml& value, const Key&, const Reading& reading) {
  return read_integers(value, INT32_MIN, reading);
}

Json read_cpus(const Yaml& value, const Key&, const Reading& reading) {
  std::set<Json> cpus;
  for (const Yaml* item : value.as_list()) {
    if (reading.keeps_as_written(*item)) {
      cpus.emplace(item->text);
    } else {
      for (const int64_t cpu : parse_cpu_list(text_of(*item))) cpus.emplace(cpu);
    }
  }
  return Json::array_t(cpus.begin(), cpus.end());
}

Json read_command(const Yaml& value, const Key&, const Reading&) {
  Json words = Json::array();
  for (const Yaml* word : value.as_list()) {
    if (!word->is_scalar()) {
      throw Mistake(word->place, "this is {}; put the text in quotes, since it may hold `: `, `~` or brackets",
                    described(*word));
    }
    words.push_back(word->text);
  }
  if (trimmed(value.as_list().front()->text).empty()) throw UsageError("is empty; name a program to run");
  return value.is_list() ? words : words.front();
}

Json read_names(const Yaml& value, const Key& key, const Reading& reading) {
  Json names = Json::array();
  for (const Yaml* item : value.as_list()) {
    names.push_back(reading.keeps_as_written(*item) ? Json(item->text) : kText.read(*item, key, reading));
  }
  return names;
}

constexpr std::string_view kSizesSchema =
    R"({"type": ["string", "integer", "array"], "pattern": "^[-0-9_ xX×*,()]+$", "items": {"type": "integer"}})";

}  // namespace

const ValueType kShape{"a shape such as 8x64",
                       R"({"type": ["string", "integer", "array"], "pattern": "^[0-9_ xX×*,()]+$", "minimum": 1,
                           "items": {"type": "integer", "minimum": 1}})",
                       read_shape, is_sweep_of_shapes, ValueType::sizes};
const ValueType kSizes{"a shape in which one size may be -1", kSizesSchema, read_sizes, is_sweep_of_shapes,
                       ValueType::sizes};
const ValueType kWindow{"3, or one for each axis as in 3x5", kSizesSchema, read_window<1>, is_sweep_of_windows,
                        ValueType::sizes};
const ValueType kMargins{"1, or one for each axis as in 0x1", kSizesSchema, read_window<0>, is_sweep_of_windows,
                         ValueType::sizes};
/// Along a single axis, a list can only be a sweep.
const ValueType kLength{"an integer from 1", kSizesSchema, read_window<1>, nullptr, ValueType::sizes};
const ValueType kMargin{"an integer from 0", kSizesSchema, read_window<0>, nullptr, ValueType::sizes};
const ValueType kLinePadding{"an integer from 0, same or valid",
                             R"({"anyOf": [{"enum": ["same", "valid"]}, {"type": "integer", "minimum": 0}]})",
                             read_padding, nullptr, ValueType::sizes};
const ValueType kPadding{"1, 1x2, same or valid",
                         R"({"anyOf": [{"enum": ["same", "valid"]}, {"type": ["string", "integer", "array"],
                             "pattern": "^[0-9 xX×*,()]+$", "minimum": 0, "items": {"type": "integer"}}]})",
                         read_padding, is_sweep_of_windows, ValueType::sizes};
const ValueType kAxes{"a list of integers", R"({"type": ["integer", "array"], "items": {"type": "integer"}})",
                      read_axes, holds_a_list};
const ValueType kCpus{"a list of CPUs, or ranges such as 0-3",
                      R"({"type": ["integer", "string", "array"], "items": {"type": ["integer", "string"]}})",
                      read_cpus, holds_a_list};
const ValueType kCommand{"a string for sh -c, or a list to run directly",
                         R"({"type": ["string", "array"], "items": {"type": ["string", "number", "boolean"]}})",
                         read_command, holds_a_list, ValueType::verbatim};
const ValueType kNames{"a name or a list of names", R"({"type": ["string", "array"], "items": {"type": "string"}})",
                       read_names, holds_a_list};

}  // namespace tbench::suite
