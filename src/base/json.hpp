#pragma once

// Has nlohmann_json convert, as `Json(value)` and `json_as<T>(json)`, any struct that lists its members:
//
//   static void fields(auto& self, auto&& field) { field("name", self.name); ... }
//
// and any enum with `std::span<const std::string_view> enum_names(TheEnum)` in its namespace, in the enum's order.
// Unknown keys are ignored, and a member whose key is absent keeps its value.

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/params.hpp"

namespace tbench {

/// Strict JSON: NaN and infinities become null, and bytes that are no UTF-8 become U+FFFD. In the outer `levels`, each
/// member has a line of its own.
std::string json_text(const Json& json, int levels = 0);
constexpr int kEveryLevel = 1000;

template <class T>
concept HasFields = requires(const T& value, std::nullptr_t field) { T::fields(value, field); };
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires(T value) { enum_names(value); };
template <class T>
concept AnyOptional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept AnyVector = std::same_as<T, std::vector<typename T::value_type>>;

namespace json_detail {

template <class T>
constexpr bool kHoldsIntegers = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <AnyVector T>
constexpr bool kHoldsIntegers<T> = kHoldsIntegers<typename T::value_type>;

/// A value that does not suit its member.
struct Misfit : std::exception {
  Misfit(const Json& value, std::string wanted) : value(&value), wanted(std::move(wanted)) {}
  /// Names the value by its place, as in "cases[3].values".
  Error error_in(const Json& document) const;

  const Json* value;
  std::string wanted;
};

void require_object(const Json& json);
/// The library would cut 1.5 to 1. Tools that rewrite JSON may turn 1000000 into 1e6, which passes.
void require_integers(const Json& json);
size_t choice_in(const Json& json, std::span<const std::string_view> names);
Misfit misfit_of(const Json& json, const Json::type_error& error);

void read(const Json& json, Params& params);
/// NaN was written as null, which the library does not read back.
void read(const Json& json, double& number);
void read(const Json& json, std::vector<double>& numbers);

template <class T>
void read(const Json& json, T& value) {
  if constexpr (AnyOptional<T>) {
    json.is_null() ? value.reset() : read(json, value.emplace());
  } else {
    if constexpr (kHoldsIntegers<T>) require_integers(json);
    try {
      json.get_to(value);
    } catch (const Json::type_error& error) {
      throw misfit_of(json, error);
    }
  }
}

}  // namespace json_detail

/// Throws an Error that names the place of a value of the wrong type.
template <class T>
T json_as(const Json& json) {
  try {
    T value{};
    json_detail::read(json, value);
    return value;
  } catch (const json_detail::Misfit& misfit) {
    throw misfit.error_in(json);
  }
}

}  // namespace tbench

template <tbench::HasFields T>
struct nlohmann::adl_serializer<T> {
  static void to_json(tbench::Json& json, const T& value) {
    json = tbench::Json::object();
    T::fields(value, [&](std::string_view key, const auto& member) {
      if constexpr (std::same_as<decltype(member), const tbench::Params&>) {
        json[key] = member.json();
      } else {
        json[key] = member;
      }
    });
  }

  static void from_json(const tbench::Json& json, T& value) {
    tbench::json_detail::require_object(json);
    T::fields(value, [&](std::string_view key, auto& member) {
      if (const auto found = json.find(key); found != json.end()) tbench::json_detail::read(*found, member);
    });
  }
};

template <tbench::NamedEnum T>
struct nlohmann::adl_serializer<T> {
  static void to_json(tbench::Json& json, T value) { json = enum_names(value)[static_cast<size_t>(value)]; }
  static void from_json(const tbench::Json& json, T& value) {
    value = static_cast<T>(tbench::json_detail::choice_in(json, enum_names(value)));
  }
};
