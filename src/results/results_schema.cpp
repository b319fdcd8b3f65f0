#include "base/json.hpp"
#include "results/acceptance.hpp"
#include "results/result_json.hpp"

namespace tbench {
namespace {

Json or_null(Json schema) {
  if (schema["type"].is_array()) return schema;
  schema["type"] = Json::array({schema["type"], "null"});
  if (schema.contains("enum")) schema["enum"].push_back(nullptr);
  return schema;
}

/// It allows keys that it does not know.
template <class T>
Json json_schema_of() {
  if constexpr (std::is_floating_point_v<T>) {
    return or_null({{"type", "number"}});
  } else if constexpr (NamedEnum<T>) {
    return {{"type", "string"}, {"enum", enum_names(T{})}};
  } else if constexpr (AnyOptional<T>) {
    return or_null(json_schema_of<typename T::value_type>());
  } else if constexpr (AnyVector<T>) {
    return {{"type", "array"}, {"items", json_schema_of<typename T::value_type>()}};
  } else if constexpr (std::is_same_v<T, Params>) {
    return {{"type", "object"}};
  } else if constexpr (HasFields<T>) {
    Json properties;
    const T example{};
    T::fields(example,
              [&]<class Member>(std::string_view key, const Member&) { properties[key] = json_schema_of<Member>(); });
    return {{"type", "object"}, {"properties", std::move(properties)}};
  } else {
    const Json example = T{};
    return {{"type", example.is_number() ? "integer" : example.type_name()}};
  }
}

}  // namespace

Json results_schema() {
  Json schema = {{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", "tbench results"}};
  schema.update(json_schema_of<Results>());
  schema["required"] = {"format", "version", "cases"};
  schema["properties"]["format"] = {{"const", kResultsFormat}};
  schema["properties"]["version"] = {{"const", kResultsVersion}};
  schema["properties"]["cases"]["items"]["required"] = {"id", "status"};
  schema["properties"]["acceptance"] = json_schema_of<std::vector<Acceptance>>();
  schema["properties"]["total"] = {{"type", Json::array({"number", "null", "object"})},
                                   {"additionalProperties", json_schema_of<double>()}};
  Json baseline = json_schema_of<Baseline>();
  baseline["required"] = Json::array({"cases"});
  baseline["properties"]["cases"] = {{"$ref", "#/properties/cases"}};
  schema["properties"]["baseline"] = std::move(baseline);
  return schema;
}

}  // namespace tbench
