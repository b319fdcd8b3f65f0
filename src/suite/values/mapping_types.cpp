#include <cmath>

#include "base/direction.hpp"
#include "base/text.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/values/scalars.hpp"
#include "suite/values/value_types.hpp"
#include "suite/values/variables.hpp"

namespace tbench::suite {
namespace {

void expect_mapping(const Yaml& value, std::string_view example) {
  if (!value.is_mapping()) throw Mistake(value.place, "this is {}; write it as in {}", described(value), example);
}

/// Adds a key that is known to be new, without the search that would make a long mapping quadratic.
void append(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

/// An empty mapping sets nothing, and so cancels a default.
Json null_if_empty(Json object) { return object.empty() ? Json() : std::move(object); }

Json read_own_fields(const Yaml& value, const Key& key, const Reading& reading) {
  return null_if_empty(read_fields(value, key.fields, key.name, reading));
}

Json read_metric(const Yaml& value, const Key& key, const Reading& reading) {
  Json metric = read_fields(value, key.fields, key.name, reading);
  if (reading.for_id) {
    // Stored results are matched by ids that leave these out.
    if (metric.value("better", Json()) == "higher") metric.erase("better");
    metric.erase("decimal");
    return metric;
  }
  metric.emplace("unit", "");
  if (const auto better = better_for_unit(metric["unit"].get<std::string>())) metric.emplace("better", *better);
  return metric;
}

/// The expansion has made cases of any entries.
Json read_metrics(const Yaml& value, const Key&, const Reading&) {
  expect_mapping(value, "{speed: {regex: '([0-9.]+) tokens/s', unit: tokens/s}}");
  return nullptr;
}

Json read_environment(const Yaml& value, const Key&, const Reading& reading) {
  expect_mapping(value, "{NAME: value}");
  Json variables = Json::object();
  for (const auto& [name, text] : value.entries) {
    try {
      if (name->text.empty() || name->text.find('=') != std::string::npos) {
        throw Mistake(name->place, "{} cannot name a variable; write NAME: value", shown(name->text));
      }
      if (!text->is_scalar()) {
        throw UsageError("{} is {}; give it text (\"\" for none), or sweep as in {{A: [1, 2]}}", shown(name->text),
                         described(*text));
      }
      append(variables, name->text, reading.for_id ? text->text : expand_variables(text->text));
    } catch (const UsageError& error) {
      reading.mistakes.add(text->place, "env", error);
    }
  }
  return null_if_empty(std::move(variables));
}

/// Reads each entry as a value of `entry`'s type.
Json read_entries_as(const Key& entry, const Yaml& value, std::string_view example, const Reading& reading) {
  expect_mapping(value, example);
  Json entries = Json::object();
  for (const auto& [name, written] : value.entries)
    append(entries, name->text, read_value(*written, entry, reading).value_or(Json()));
  return null_if_empty(std::move(entries));
}

Json read_dims(const Yaml& value, const Key&, const Reading& reading) {
  return read_entries_as({"dims", KeyType::whole}, value, "{sequence_length: 128}", reading);
}

Json read_options(const Yaml& value, const Key&, const Reading& reading) {
  return read_entries_as({"options", KeyType::text}, value, "{graph_optimization_level: basic}", reading);
}

/// Integers stay integers, so that they are spelt as they were written.
Json read_numbers(const Yaml& value, const Key& key, const Reading& reading) {
  if (value.is_list()) {
    Json list = Json::array();
    for (const Yaml* item : value.items) list.push_back(read_value(*item, key, reading).value_or(Json()));
    return list;
  }
  const std::string text = lower_case(text_of(value));
  const double number = text == "true" || text == "false" ? text == "true" : parse_number(text);
  return number == std::floor(number) && std::abs(number) < 0x1p53 ? Json(static_cast<int64_t>(number)) : Json(number);
}

Json read_data(const Yaml& value, const Key&, const Reading& reading) {
  expect_mapping(value, "{x: file.npy}");
  static const Yaml kFileKey{Yaml::Kind::scalar, {}, "file"};
  Json inputs = Json::object();
  for (const auto& [name, source] : value.entries) {
    const Yaml long_form{.kind = Yaml::Kind::mapping, .place = source->place, .entries = {{&kFileKey, source}}};
    const Yaml& fields = source->is_mapping() ? *source : long_form;
    if ((fields.find("file") != nullptr) == (fields.find("values") != nullptr) || source->is_list()) {
      throw Mistake(source->place, "give {} either a file, as in x.npy, or its numbers, as in {{values: [1, 2]}}",
                    shown(name->text));
    }
    append(inputs, name->text, read_fields(fields, data_fields(), "an input of data", reading));
  }
  return null_if_empty(std::move(inputs));
}

/// What the keys mean depends on the case, so the expansion reads their values.
Json read_versus(const Yaml& value, const Key&, const Reading&) {
  expect_mapping(value, "{fuse: false}");
  return value.entries.empty() ? Json() : Json::object();
}

Json read_inputs(const Yaml& value, const Key&, const Reading& reading) {
  expect_mapping(value, "{x: 8x64}");
  static const Key kInput{"inputs", KeyType::shape};
  Json inputs = Json::object();
  for (const auto& [name, shape] : value.entries) {
    if (shape->is_mapping()) {
      append(inputs, name->text, read_fields(*shape, input_fields(), "an input", reading));
      continue;
    }
    if (sweep_values(*shape, kInput).front() != shape) {
      throw Mistake(shape->place, "an input cannot be swept; give one shape, or give `graph` or `inputs` a list");
    }
    append(inputs, name->text, read_value(*shape, kInput, reading).value_or(Json()));
  }
  return inputs;
}

Json read_node(const Yaml& node, const Reading& reading) {
  const Yaml* op = node.find("op");
  if (!op && node.find("expr")) return read_fields(node, node_fields("expr"), "an expr node", reading);
  if (!op) {
    reading.mistakes.add(node.place, "nodes",
                         "a node is a mapping with an `op` or an `expr`; write it as in {op: relu}");
    return nullptr;
  }
  const auto name = read_value(*op, kind_key(Kind::op), {reading.mistakes});
  if (!name) return nullptr;
  const auto& text = name->get_ref<const std::string&>();
  return read_fields(node, node_fields(text), fmt::format("a {} node", text), reading);
}

Json read_nodes(const Yaml& value, const Key&, const Reading& reading) {
  if (!value.is_list()) throw UsageError("this is {}; write a list, as in [{{op: relu}}]", described(value));
  Json nodes = Json::array();
  for (const Yaml* node : value.items) nodes.push_back(read_node(*node, reading));
  return nodes;
}

bool never_a_sweep(const Yaml&) { return false; }

}  // namespace

const ValueType kFields{"a mapping", "", read_own_fields};
const ValueType kMetric{"a mapping", "", read_metric};
const ValueType kMetrics{"a mapping of names to metrics",
                         R"({"type": "object", "additionalProperties": {"$ref": "#/$defs/figure"}})", read_metrics,
                         never_a_sweep};
const ValueType kEnvironment{"a mapping of names to text",
                             R"({"type": "object", "additionalProperties": {
                                 "type": ["string", "number", "boolean", "array"], "minItems": 1,
                                 "items": {"type": ["string", "number", "boolean"]}}})",
                             read_environment};
const ValueType kData{"a mapping of inputs to .npy files or values",
                      R"({"type": "object",
                          "additionalProperties": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/data"}]}})",
                      read_data, nullptr, ValueType::paths};
const ValueType kNumbers{"a number, or lists of numbers", R"({"type": ["number", "boolean", "array"]})", read_numbers,
                         never_a_sweep};
const ValueType kDims{"a mapping of names to sizes",
                      R"({"type": "object", "additionalProperties": {"type": ["integer", "string", "array"]}})",
                      read_dims};
const ValueType kOptions{kEnvironment.description, kEnvironment.schema, read_options};
const ValueType kVersus{"a mapping of keys to the control's values", R"({"type": "object"})", read_versus,
                        never_a_sweep};
const ValueType kInputs{
    "a mapping of names to shapes",
    R"({"type": "object", "additionalProperties": {"anyOf": [{"$ref": "#/$defs/shape"}, {"$ref": "#/$defs/input"}]}})",
    read_inputs};
const ValueType kNodes{"a list of nodes", R"({"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/node"}})",
                       read_nodes, never_a_sweep};

}  // namespace tbench::suite
