#include "base/json_fields.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"

namespace tbench {

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string JsonPath::text() const {
  if (!parent) return "";
  const std::string above = parent->text();
  if (key.empty()) return fmt::format("{}[{}]", above, index);
  return above.empty() ? std::string(key) : fmt::format("{}.{}", above, key);
}

namespace json_detail {
namespace {

[[noreturn]] void refuse(const Json& json, std::string_view wanted, const JsonPath& path) {
  constexpr size_t kLongestQuote = 60;
  std::string found = json.is_structured() ? fmt::format("an {}", json.type_name()) : json_text(json);
  if (found.size() > kLongestQuote) found = "a long string";
  throw Error("{} should be {}, not {}", path.parent ? path.text() : "the document", wanted, found);
}

}  // namespace

void put(Json& object, std::string_view key, Json value) {
  // Keys are unique, so the map's search for the key can be left out. Its own growth would copy every value.
  auto& members = object.get_ref<Json::object_t&>();
  if (members.size() == members.capacity()) {
    Json::object_t larger;
    larger.reserve(std::max<size_t>(8, 2 * members.size()));
    for (auto& [name, member] : members) larger.emplace_back(name, std::move(member));
    members.swap(larger);
  }
  members.emplace_back(key, std::move(value));
}

const Json* find(const Json& object, std::string_view key) {
  for (const auto& [name, member] : object.get_ref<const Json::object_t&>()) {
    if (name == key) return &member;
  }
  return nullptr;
}

void expect(const Json& json, Json::value_t type, const JsonPath& path) {
  if (json.type() == type) return;
  const Json wanted(type);
  refuse(json, fmt::format("{} {}", wanted.is_structured() ? "an" : "a", wanted.type_name()), path);
}

double number_in(const Json& json, const JsonPath& path) {
  if (json.is_null()) return std::numeric_limits<double>::quiet_NaN();
  if (!json.is_number()) refuse(json, "a number", path);
  return json.get<double>();
}

int64_t integer_in(const Json& json, const JsonPath& path) {
  if (json.is_number_integer()) return json.get<int64_t>();
  // Tools that rewrite JSON may turn 1000000 into 1e6.
  const double number = json.is_number() ? json.get<double>() : 0.5;
  if (number != std::trunc(number) || std::abs(number) >= 0x1p63) refuse(json, "an integer", path);
  return static_cast<int64_t>(number);
}

size_t choice_in(const Json& json, std::span<const std::string_view> names, const JsonPath& path) {
  const auto found = json.is_string() ? std::ranges::find(names, json.get_ref<const std::string&>()) : names.end();
  if (found == names.end()) refuse(json, fmt::format("one of {}", fmt::join(names, ", ")), path);
  return found - names.begin();
}

Json typed_schema(std::string_view type) { return {{"type", type}}; }

Json typed_schema(std::string_view type, std::string_view key, Json value) {
  Json schema = typed_schema(type);
  put(schema, key, std::move(value));
  return schema;
}

Json choice_schema(std::span<const std::string_view> names) {
  Json choices = Json::array();
  for (const std::string_view name : names) choices.push_back(name);
  return typed_schema("string", "enum", std::move(choices));
}

Json or_null(Json schema) {
  if (schema["type"].is_array()) return schema;
  schema["type"] = Json::array({schema["type"], "null"});
  if (schema.contains("enum")) schema["enum"].push_back(nullptr);
  return schema;
}

Json empty_object() { return Json::object(); }

}  // namespace json_detail
}  // namespace tbench
