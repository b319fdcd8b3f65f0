#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/text.hpp"
#include "suite/values/scalars.hpp"
#include "suite/values/value_types.hpp"
#include "suite/values/words.hpp"
#include "workloads/language/language_model.hpp"
#include "workloads/onnx_model.hpp"

namespace tbench::suite {
namespace {

/// Counts of threads, ranks and repeats are held in an `int`.
constexpr int64_t kMaxSmallCount = 1'000'000;

template <auto parse>
Json read_with(const Yaml& value, const Key&, const Reading&) {
  return parse(text_of(value));
}

template <int64_t minimum, int64_t maximum = INT64_MAX>
Json read_integer(const Yaml& value, const Key&, const Reading&) {
  return parse_integer(text_of(value), minimum, maximum);
}

int64_t parse_integer_or_last(std::string_view text) { return lower_case(text) == "last" ? -1 : parse_integer(text); }

template <double (*parse)(std::string_view)>
double above_zero(std::string_view text) {
  const double number = parse(text);
  if (number <= 0) throw UsageError("{} is too small; use a value above 0", shown(text));
  return number;
}

double parse_non_negative(std::string_view text) {
  const double number = parse_number(text);
  if (number < 0) throw UsageError("{} is too small; use 0 or more", shown(text));
  return number;
}

std::string parse_text(std::string_view text) {
  if (trimmed(text).empty()) throw UsageError("is empty; give it a value, or remove it");
  return std::string(trimmed(text));
}

Json read_choice(const Yaml& value, const Key& key, const Reading&) {
  return parse_choice(text_of(value), key.choices);
}

Json read_count_or_choice(const Yaml& value, const Key& key, const Reading&) {
  const std::string text = text_of(value);
  if (const auto choice = find_choice(text, key.choices)) return *choice;
  if (std::ranges::any_of(text, is_digit)) return parse_integer(text, 1, kMaxSmallCount);
  throw UsageError("{} is unknown; use a number from 1, or {}", shown(text), listed(key.choices));
}

/// Without spaces, and with each number in its shortest form.
std::string canonical_expression(std::string_view text) {
  std::string canonical;
  for (size_t i = 0; i < text.size();) {
    const bool in_name = i > 0 && is_word_character(text[i - 1]);
    double number = 0;
    const auto [end, error] = std::from_chars(&text[i], text.data() + text.size(), number);
    if (!in_name && (is_digit(text[i]) || text[i] == '.') && error == std::errc()) {
      canonical += fmt::format("{}", number);
      i = end - text.data();
    } else {
      canonical += trimmed(text.substr(i++, 1));
    }
  }
  return canonical;
}

Json read_expression(const Yaml& value, const Key&, const Reading& reading) {
  std::string text = parse_text(text_of(value));
  std::ranges::replace(text, '\n', ' ');
  return reading.for_id ? canonical_expression(text) : text;
}

Json read_regex(const Yaml& value, const Key&, const Reading&) {
  if (!value.is_scalar()) throw UsageError("this is {}; put the pattern in single quotes", described(value));
  // A block scalar ends in a newline, which no line of output holds.
  std::string pattern = value.text.substr(0, value.text.find_last_not_of('\n') + 1);
  const RE2 regex(pattern, RE2::Quiet);
  if (!regex.ok()) {
    throw UsageError("{} is not a valid pattern ({}); use RE2's syntax, which has no look-around or back-references",
                     shown(pattern), shown(regex.error()));
  }
  if (regex.NumberOfCapturingGroups() == 0) {
    throw UsageError("{} has no group; put brackets around the value, as in '([0-9.]+) images/sec'", shown(pattern));
  }
  return pattern;
}

std::string resolved_path(const std::string& text, const Yaml& value, const Reading& reading) {
  if (reading.for_id) return text;
  const char* home = std::getenv("HOME");
  const std::string path = home && text.starts_with("~/") ? home + text.substr(1) : text;
  const std::filesystem::path resolved = (value.place.source->folder / path).lexically_normal();
  // A failure's line for `--case` has this character for each byte of a folder's name that is not UTF-8.
  std::error_code error;
  if (resolved.parent_path().native().find("\uFFFD") != std::string::npos && !exists(resolved.parent_path(), error)) {
    throw UsageError("{} has lost bytes that were not UTF-8; start tbench in that folder, and write a relative path",
                     shown(text));
  }
  return reading.stand_in ? reading.stand_in(resolved) : resolved;
}

Json read_path(const Yaml& value, const Key&, const Reading& reading) {
  return resolved_path(parse_text(text_of(value)), value, reading);
}

/// Nothing unless `text` is `path:name`.
std::optional<std::string> resolved_function(const std::string& text, const Yaml& value, const Reading& reading) {
  const size_t colon = text.rfind(':');
  const std::string name = colon == std::string::npos ? "" : text.substr(colon + 1);
  if (colon == 0 || name.empty() || !std::ranges::all_of(name, is_word_character)) return std::nullopt;
  return resolved_path(text.substr(0, colon), value, reading) + ":" + name;
}

Json read_impl(const Yaml& value, const Key& key, const Reading& reading) {
  const std::string text = parse_text(text_of(value));
  if (const auto choice = find_choice(text, key.choices)) return *choice;
  if (const auto function = resolved_function(text, value, reading)) return *function;
  throw UsageError("{} is unknown; use {}, or path/lib.so:symbol or path/file.py:function for a kernel of your own",
                   shown(text), listed(key.choices));
}

Json read_python_function(const Yaml& value, const Key&, const Reading& reading) {
  const std::string text = parse_text(text_of(value));
  const std::optional<std::string> function = resolved_function(text, value, reading);
  if (function && std::filesystem::path(text.substr(0, text.rfind(':'))).extension() == ".py") return *function;
  throw UsageError("{} names no Python function; write it as ./mine.py:my_function", shown(text));
}

/// As in a shell, a name without a slash is looked for on PATH.
Json read_program(const Yaml& value, const Key&, const Reading& reading) {
  const std::string text = parse_text(text_of(value));
  return text.find('/') == std::string::npos ? text : resolved_path(text, value, reading);
}

Json read_model(const Yaml& value, const Key& key, const Reading& reading) {
  std::string text = parse_text(text_of(value));
  if (is_onnx_path(text)) return resolved_path(text, value, reading);
  if (const auto choice = find_choice(text, key.choices)) return *choice;
  if (text.starts_with(kHubPrefix)) return text;
  std::string path = resolved_path(text, value, reading);
  std::error_code absent;
  if (text.ends_with(".json") || std::filesystem::is_directory(path, absent)) return path;
  if (text.find('/') == std::string::npos && !exists(std::filesystem::path(path), absent))
    return parse_choice(text, key.choices);
  throw UsageError(
      "{} is no folder with a config.json, nor that file or an .onnx file; for a model of Hugging Face's, write "
      "hf:ORG/NAME",
      shown(text));
}

Json read_bound(const Yaml& value, const Key&, const Reading&) { return normalised(parse_bound(text_of(value))); }

Json read_latency_bound(const Yaml& value, const Key&, const Reading&) {
  const std::string text = text_of(value);
  const Bound bound = parse_bound(text);
  if (!(bound.value > 0) || !(bound.unit.empty() || bound.is_time())) {
    throw UsageError("{} is not a time above 0; write one such as 20ms", shown(text));
  }
  return bound.value;
}

constexpr std::string_view kBoundSchema = R"({"type": ["string", "number"], "pattern": "^[0-9.+-]"})";
constexpr std::string_view kString = R"({"type": "string"})";

}  // namespace

const ValueType kFlag{"true or false", R"({"type": "boolean"})", read_with<parse_flag>};
const ValueType kCount{"an integer from 1", R"({"type": "integer", "minimum": 1})", read_integer<1>};
const ValueType kSmallCount{kCount.description, kCount.schema, read_integer<1, kMaxSmallCount>};
const ValueType kWhole{"an integer from 0", R"({"type": "integer", "minimum": 0})", read_integer<0>};
const ValueType kInteger{"an integer", R"({"anyOf": [{"type": "integer"}, {"const": "last"}]})",
                         read_with<parse_integer_or_last>};
const ValueType kNumber{"a number", R"({"$ref": "#/$defs/number"})", read_with<parse_number>};
const ValueType kNonNegative{"a number from 0", R"({"$ref": "#/$defs/number", "minimum": 0})",
                             read_with<parse_non_negative>};
const ValueType kPositive{"a number above 0", R"({"$ref": "#/$defs/number", "exclusiveMinimum": 0})",
                          read_with<above_zero<parse_number>>};
const ValueType kPercentage{"a percentage",
                            R"({"type": ["string", "number"], "pattern": "^[0-9.]+ ?%$", "minimum": 0,
                                "exclusiveMaximum": 0.5})",
                            read_with<parse_percentage>};
const ValueType kDuration{"a duration", R"({"type": "string", "pattern": "^[0-9._e+-]+ ?[^0-9 ]+$"})",
                          read_with<above_zero<parse_duration>>};
const ValueType kWait{"a duration from 0",
                      R"({"type": ["string", "integer"], "pattern": "^[0-9._e+-]+ ?[^0-9 ]+$", "maximum": 0})",
                      read_with<parse_duration>};
const ValueType kBytes{"a size such as 500GB", kString, read_with<parse_bytes>};
const ValueType kAverageBound{"a number, with or without a unit", kBoundSchema, read_bound};
const ValueType kLatencyBound{"a duration, or microseconds", kBoundSchema, read_latency_bound};
const ValueType kText{"text", R"({"type": ["string", "number"]})", read_with<parse_text>};
const ValueType kChoice{"a word", "", read_choice};
const ValueType kCountOrChoice{kCount.description, kCount.schema, read_count_or_choice};
const ValueType kDevice{"cuda:N", R"({"type": "string", "pattern": "^cuda:[0-9]+$"})", read_with<parse_device>};
const ValueType kExpression{"a formula", kString, read_expression};
const ValueType kRegex{"a regular expression", kString, read_regex, nullptr, ValueType::verbatim};
const ValueType kPath{"a path", kString, read_path, nullptr, ValueType::paths};
const ValueType kModel{"path/file.onnx, a folder with config.json, or hf:ORG/NAME", kString, read_model, nullptr,
                       ValueType::paths};
const ValueType kProgram{"a path, or a name on PATH", kString, read_program, nullptr, ValueType::paths};
const ValueType kPythonFunction{"path/file.py:function", R"({"type": "string", "pattern": "\\.py:\\w+$"})",
                                read_python_function, nullptr, ValueType::paths};
const ValueType kImpl{"path/lib.so:symbol or path/file.py:function", R"({"type": "string", "pattern": ".:\\w+$"})",
                      read_impl, nullptr, ValueType::paths};

}  // namespace tbench::suite
