#include "base/json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace tbench {
namespace {

void append_json(std::string& text, const Json& json, int levels, size_t indent) {
  if (levels == 0 || !json.is_structured() || json.empty()) {
    text += json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
    return;
  }
  text += json.is_object() ? '{' : '[';
  for (auto member = json.begin(); member != json.end(); ++member) {
    text.append(member == json.begin() ? "\n" : ",\n").append(indent + 2, ' ');
    if (json.is_object()) text += json_text(member.key()) + ": ";
    append_json(text, *member, levels - 1, indent + 2);
  }
  text.append("\n").append(indent, ' ') += json.is_object() ? '}' : ']';
}

/// Such as ".cases[3].values", if `wanted` is inside `json`.
std::optional<std::string> place_in(const Json& json, const Json* wanted) {
  if (&json == wanted) return "";
  if (!json.is_structured()) return std::nullopt;
  for (const auto& member : json.items()) {
    const std::optional<std::string> below = place_in(member.value(), wanted);
    if (below) return (json.is_array() ? "[" + member.key() + "]" : "." + member.key()) + *below;
  }
  return std::nullopt;
}

}  // namespace

std::string json_text(const Json& json, int levels) {
  std::string text;
  append_json(text, json, levels, 0);
  return text;
}

namespace json_detail {

Error Misfit::error_in(const Json& document) const {
  const std::string place = place_in(document, value).value_or("");
  return Error("{} should be {}, not {:.60}", place.empty() ? "the document" : place.substr(place.starts_with('.')),
               wanted, value->is_structured() ? fmt::format("an {}", value->type_name()) : json_text(*value));
}

void require_object(const Json& json) {
  if (!json.is_object()) throw Misfit(json, "an object");
}

void require_integers(const Json& json) {
  if (json.is_array()) {
    for (const Json& item : json) require_integers(item);
    return;
  }
  const double number = json.is_number_float() ? json.get<double>() : 0;
  if (!json.is_number() || number != std::trunc(number) || std::abs(number) >= 0x1p63) throw Misfit(json, "an integer");
}

size_t choice_in(const Json& json, std::span<const std::string_view> names) {
  const auto found = json.is_string() ? std::ranges::find(names, json.get_ref<const std::string&>()) : names.end();
  if (found == names.end()) throw Misfit(json, fmt::format("one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

Misfit misfit_of(const Json& json, const Json::type_error& error) {
  const std::string_view complaint = error.what();
  return {json, fmt::format("of another type ({})", complaint.substr(complaint.find("] ") + 2))};
}

void read(const Json& json, Params& params) {
  require_object(json);
  params = Params(json);
}

void read(const Json& json, double& number) {
  if (!json.is_null() && !json.is_number()) throw Misfit(json, "a number");
  number = json.is_null() ? NAN : json.get<double>();
}

void read(const Json& json, std::vector<double>& numbers) {
  if (!json.is_array()) throw Misfit(json, "an array");
  numbers.resize(json.size());
  for (size_t index = 0; index < numbers.size(); ++index) read(json[index], numbers[index]);
}

}  // namespace json_detail
}  // namespace tbench
