#pragma once

// JSON, both ways, and its schema, for any struct that lists its members:
//
//   static void fields(auto& self, auto&& field) { field("name", self.name); ... }
//
// A member is such a struct, a bool, number, string, Params, enum, or an optional or vector of those.
// An enum needs `std::span<const std::string_view> enum_names(TheEnum)` in its namespace, in the enum's order.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/params.hpp"

namespace tbench {

/// Strict JSON: NaN and infinities become null, and bytes that are no UTF-8 become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

/// Where a value stands in a document. It lives on the stack, and becomes text only for an error.
struct JsonPath {
  const JsonPath* parent = nullptr;
  std::string_view key;  ///< empty for an item of a list
  size_t index = 0;

  /// Such as "cases[3].values".
  std::string text() const;
};

namespace json_detail {

template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
constexpr bool kIsVector = false;
template <class T>
constexpr bool kIsVector<std::vector<T>> = true;
template <class T>
constexpr bool kIsScalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

// What does not depend on the struct is compiled once, in json_fields.cpp.
void put(Json& object, std::string_view key, Json value);
const Json* find(const Json& object, std::string_view key);
void expect(const Json& json, Json::value_t type, const JsonPath& path);
double number_in(const Json& json, const JsonPath& path);
int64_t integer_in(const Json& json, const JsonPath& path);
size_t choice_in(const Json& json, std::span<const std::string_view> names, const JsonPath& path);
Json typed_schema(std::string_view type);
Json typed_schema(std::string_view type, std::string_view key, Json value);
Json choice_schema(std::span<const std::string_view> names);
Json or_null(Json schema);
Json empty_object();

}  // namespace json_detail

/// An empty optional is null.
template <class T>
Json json_of(const T& value) {
  using namespace json_detail;
  if constexpr (kIsScalar<T>) {
    return Json(value);
  } else if constexpr (std::is_enum_v<T>) {
    return Json(enum_names(value)[static_cast<size_t>(value)]);
  } else if constexpr (std::is_same_v<T, Params>) {
    return value.json();
  } else if constexpr (kIsOptional<T>) {
    return value ? json_of(*value) : Json();
  } else if constexpr (kIsVector<T>) {
    Json list = Json::array();
    for (const typename T::value_type& item : value) list.push_back(json_of(item));
    return list;
  } else {
    Json object = empty_object();
    T::fields(value, [&](std::string_view key, const auto& member) { put(object, key, json_of(member)); });
    return object;
  }
}

/// Unknown keys are ignored, and a member whose key is absent keeps its value. A null double is NaN.
/// Throws an Error that names the path of a value of the wrong type.
template <class T>
void read_json(const Json& json, T& value, const JsonPath& path = {}) {
  using namespace json_detail;
  if constexpr (std::is_same_v<T, bool>) {
    expect(json, Json::value_t::boolean, path);
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(integer_in(json, path));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = static_cast<T>(number_in(json, path));
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(json, Json::value_t::string, path);
    value = json.get_ref<const std::string&>();
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(choice_in(json, enum_names(value), path));
  } else if constexpr (std::is_same_v<T, Params>) {
    expect(json, Json::value_t::object, path);
    value = Params(json);
  } else if constexpr (kIsOptional<T>) {
    if (json.is_null()) return value.reset();
    read_json(json, value.emplace(), path);
  } else if constexpr (kIsVector<T>) {
    expect(json, Json::value_t::array, path);
    value.clear();
    value.reserve(json.size());
    for (const Json& element : json.get_ref<const Json::array_t&>()) {
      typename T::value_type item{};
      read_json(element, item, {&path, {}, value.size()});
      value.push_back(std::move(item));
    }
  } else {
    expect(json, Json::value_t::object, path);
    T::fields(value, [&](std::string_view key, auto& member) {
      if (const Json* found = find(json, key)) read_json(*found, member, {&path, key});
    });
  }
}

template <class T>
T json_as(const Json& json) {
  T value{};
  read_json(json, value);
  return value;
}

/// The JSON Schema of what `json_of` writes. It allows keys that it does not know.
template <class T>
Json json_schema_of() {
  using namespace json_detail;
  if constexpr (std::is_same_v<T, bool>) {
    return typed_schema("boolean");
  } else if constexpr (std::is_integral_v<T>) {
    return typed_schema("integer");
  } else if constexpr (std::is_floating_point_v<T>) {
    return or_null(typed_schema("number"));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return typed_schema("string");
  } else if constexpr (std::is_enum_v<T>) {
    return choice_schema(enum_names(T{}));
  } else if constexpr (std::is_same_v<T, Params>) {
    return typed_schema("object");
  } else if constexpr (kIsOptional<T>) {
    return or_null(json_schema_of<typename T::value_type>());
  } else if constexpr (kIsVector<T>) {
    return typed_schema("array", "items", json_schema_of<typename T::value_type>());
  } else {
    Json properties = empty_object();
    const T example{};
    T::fields(example, [&]<class Member>(std::string_view key, const Member&) {
      put(properties, key, json_schema_of<Member>());
    });
    return typed_schema("object", "properties", std::move(properties));
  }
}

}  // namespace tbench
