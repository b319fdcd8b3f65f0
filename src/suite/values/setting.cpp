#include "suite/values/setting.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "suite/values/variables.hpp"

namespace tbench::suite {
namespace {

std::string joined_leaves(const Json& value, std::string_view separator) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    parts.push_back((value.is_object() ? item.key() + "=" : "") + joined_leaves(item.value(), separator));
  }
  if (value.is_object()) std::ranges::sort(parts);
  return fmt::format("{}", fmt::join(parts, value.is_object() ? "," : separator));
}

std::string flow_text(const Json& value) {
  if (value.is_string()) return flow_scalar(escape_variables(value.get_ref<const std::string&>()));
  if (!value.is_object()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items()) parts.push_back(flow_scalar(item.key()) + ": " + flow_text(item.value()));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

/// `key` is null below a mapping whose keys are the user's own, other than `env`.
std::string flow_text(const Yaml& written, const Key* key) {
  if (written.is_scalar()) {
    // A variable in `env` may hold a secret, and this text goes to logs and reports.
    const bool verbatim = key && (type_of(*key).trait == ValueType::verbatim || key->type == KeyType::environment);
    return flow_scalar(verbatim ? written.text : escape_variables(text_of(written)));
  }
  std::vector<std::string> parts;
  parts.reserve(written.items.size() + written.entries.size());
  for (const Yaml* item : written.items) parts.push_back(flow_text(*item, key));
  for (const auto& [name, value] : written.entries) {
    const Key* inner = key && key->type != KeyType::environment ? find_key(key->fields, name->text) : key;
    parts.push_back(flow_scalar(name->text) + ": " + flow_text(*value, inner));
  }
  return written.is_list() ? fmt::format("[{}]", fmt::join(parts, ", "))
                           : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string label_of(const Setting& setting) {
  const auto& [key, written, value, identity, label, yaml, entry] = setting;
  if (value.is_null()) return std::string(key->null_word);
  if (key->type == KeyType::model) {
    const std::filesystem::path path = value.get<std::string>();
    return identity == value || has_variable(written->text) ? path.filename().string() : identity.get<std::string>();
  }
  if (type_of(*key).trait == ValueType::paths || key->type == KeyType::environment) return plain_text(identity, *key);
  // A percentage or a duration keeps its unit, and `kernel: 3` does not become 3x3.
  if (value.is_number_float()) return std::string(trimmed(text_of(*written)));
  if (value.is_array() && written->is_scalar() && written->text == value.front().dump()) return written->text;
  return plain_text(value, *key);
}

std::string yaml_of(const Setting& setting, const std::filesystem::path& current_folder) {
  const auto& [key, written, value, identity, label, yaml, entry] = setting;
  if (value.is_null() || type_of(*key).trait == ValueType::sizes) return label;
  // The values of `versus` are settings of their own.
  if (key->type == KeyType::versus) return "";
  if (type_of(*key).trait == ValueType::paths) {
    return written->place.source->folder == current_folder ? flow_text(*written, key) : flow_text(value);
  }
  const bool keeps_its_form =
      type_of(*key).trait == ValueType::verbatim || value.is_structured() || value.is_number_float();
  return keeps_its_form ? flow_text(*written, key) : flow_text(value);
}

}  // namespace

const Setting* Settings::read(const Yaml& written, const Key& key, std::string_view entry) {
  std::optional<Setting>& setting = known_[{&written, &key}];
  // A bad value is read again, so that each entry that it spoils is seen to have a mistake.
  if (setting) return &*setting;
  std::optional<Json> value = read_value(written, key, {mistakes_, false, stand_in_});
  if (!value) return nullptr;
  setting.emplace(&key, &written, std::move(*value), read_value(written, key, {mistakes_, true}).value_or(Json()));
  setting->entry = entry;
  setting->label = label_of(*setting);
  setting->yaml = yaml_of(*setting, current_folder_);
  return &*setting;
}

std::string plain_text(const Json& value, const Key& key) {
  const bool has_sizes = type_of(key).trait == ValueType::sizes || value.is_object();
  return joined_leaves(value, has_sizes ? "x" : key.type == KeyType::command ? " " : ",");
}

}  // namespace tbench::suite
