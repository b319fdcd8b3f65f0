#include "suite/keys/schema.hpp"

#include <algorithm>

#include "suite/keys/key_table.hpp"
#include "suite/values/words.hpp"

namespace tbench {
namespace {

using namespace suite;

Json reference_to(std::string_view name) { return {{"$ref", fmt::format("#/$defs/{}", name)}}; }
Json any_of(Json choices) { return {{"anyOf", std::move(choices)}}; }
Json list_of(Json item) { return {{"type", "array"}, {"minItems", 1}, {"items", std::move(item)}}; }
Json closed_object(Json properties) {
  return {{"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
}

Json mapping_schema(std::span<const Key> fields);

/// The forms of one value.
Json forms_of(const Key& key) {
  Json words = key.choices;
  if (key.name == "dtype") {
    for (const std::string_view choice : key.choices) std::ranges::copy(aliases_of(choice), std::back_inserter(words));
  }
  if (!key.null_word.empty()) words.push_back(key.null_word);
  // YAML 1.1 reads `off` as a boolean.
  if (key.null_word == "off") words.push_back(false);

  Json forms = Json::array();
  if (!words.empty()) forms.push_back({{"enum", words}});
  if (!type_of(key).schema.empty()) forms.push_back(Json::parse(type_of(key).schema));
  if (!key.fields.empty()) forms.push_back(mapping_schema(key.fields));
  forms.push_back(reference_to("variable"));
  return forms;
}

/// Ops may share a key's name and not its form, so a property gathers the forms of all.
void add_property(Json& properties, const Key& key, bool may_be_swept) {
  Json forms = forms_of(key);
  if (may_be_swept) forms.push_back(list_of(any_of(forms)));
  Json& property = properties[key.name];
  if (property.is_null()) property = {{"description", key.help}, {"anyOf", Json::array()}};
  for (const Json& form : forms) {
    if (std::ranges::count(property["anyOf"], form) == 0) property["anyOf"].push_back(form);
  }
}

Json mapping_schema(std::span<const Key> fields) {
  Json schema = closed_object(Json::object());
  for (const Key& field : fields) {
    add_property(schema["properties"], field, false);
    if (field.is_required()) schema["required"].push_back(field.name);
  }
  return schema;
}

Json node_schema() {
  Json schema = closed_object(Json::object());
  for (const Key& field : node_fields("copy")) add_property(schema["properties"], field, false);
  for (const std::string_view op : kind_key(Kind::op).choices) {
    for (const Key& field : node_fields(op)) {
      if (field.name != "op") add_property(schema["properties"], field, false);
    }
  }
  add_property(schema["properties"], kind_key(Kind::expr), false);
  schema["oneOf"] = Json::parse(R"([{"required": ["op"]}, {"required": ["expr"]}])");
  return schema;
}

Json case_properties() {
  Json properties = Json::object();
  for (const Kind kind : kKinds) add_property(properties, kind_key(kind), true);
  for (const KeyTable& table : key_tables()) {
    for (const Key& key : table.own_keys) add_property(properties, key, true);
  }
  for (const RunKey& each : run_keys()) add_property(properties, each.key, true);
  return properties;
}

Json values_that_name(const KeyTable& table) {
  if (table.subject == kOnnxSubject) return {{"type", "string"}, {"pattern", R"(\.[oO][nN][nN][xX]$)"}};
  if (table.subject != kLanguageSubject) return {{"const", table.subject}};
  std::vector<std::string_view> names = kind_key(Kind::model).choices;
  std::erase_if(names, [&](std::string_view name) { return &key_table(Kind::model, name) != &table; });
  return {{"enum", names}};
}

/// A case that names one op or model may have only its keys, and the run keys.
Json keys_by_subject() {
  Json rules = Json::array();
  for (const KeyTable& table : key_tables()) {
    if (table.kind != Kind::op && table.kind != Kind::model) continue;
    const std::string kind(kind_key(table.kind).name);
    Json names = names_of(table.own_keys);
    names.push_back(kind);
    Json& rule = rules.emplace_back();
    rule["if"]["required"] = {kind};
    rule["if"]["properties"][kind] = values_that_name(table);
    rule["then"]["propertyNames"] = any_of(Json::array({{{"enum", names}}, reference_to("common_key")}));
  }
  return rules;
}

Json definitions() {
  Json all;
  all["variable"] = {{"type", "string"}, {"pattern", R"(\$\{)"}};
  // YAML 1.1 reads 1e-5 as a string.
  all["number"] = {{"type", Json::array({"number", "string"})}, {"pattern", "^[-+]?[0-9.]+[eE][-+]?[0-9]+$"}};
  all["shape"] = any_of(forms_of({"shape", KeyType::shape}));
  all["data"] = mapping_schema(data_fields());
  all["figure"] = mapping_schema(figure_fields());
  all["input"] = mapping_schema(input_fields());
  all["node"] = node_schema();
  all["common_key"]["enum"] = {"each", "<<"};
  for (const RunKey& each : run_keys()) all["common_key"]["enum"].push_back(each.key.name);

  all["keys"] = closed_object(case_properties());
  all["keys"]["properties"]["each"] = list_of(reference_to("keys"));
  all["keys"]["properties"]["each"]["description"] = "Rows whose keys vary together";
  all["keys"]["properties"]["<<"] = {{"description", "Merges other mappings into this one"}};
  all["case"]["allOf"] = keys_by_subject();
  all["case"]["allOf"].push_back(reference_to("keys"));
  return all;
}

}  // namespace

Json suite_schema() {
  Json schema = Json::parse(R"({
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "tbench suite",
    "type": "object",
    "properties": {
      "$schema": {"type": "string"},
      "name": {"description": "What reports call the suite; the file's name by default", "type": ["string", "number"]},
      "build": {"description": "A shell command that --against and bisect run at the root of each checkout",
                "type": "string"},
      "defaults": {"description": "Keys for every case that takes them", "$ref": "#/$defs/keys"},
      "include": {"description": "Other suites, relative to this file", "type": ["string", "array"],
                  "items": {"type": "string"}},
      "cases": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/case"}}
    },
    "patternProperties": {"^x-": {"description": "Free for anchors"}},
    "additionalProperties": false,
    "anyOf": [{"required": ["cases"]}, {"required": ["include"]}]
  })");
  schema["$defs"] = definitions();
  return schema;
}

}  // namespace tbench
