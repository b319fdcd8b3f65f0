#include "suite/values/value.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "suite/keys/key_hints.hpp"
#include "suite/values/variables.hpp"
#include "suite/values/words.hpp"

namespace tbench::suite {
namespace {

bool is_sweep(const Yaml& written, const Key& key) {
  return written.is_list() && (!type_of(key).is_sweep || type_of(key).is_sweep(written));
}

Json read_or_throw(const Yaml& value, const Key& key, const Reading& reading) {
  if (value.is_empty()) throw UsageError("has no value; give it one ({}), or remove it", type_of(key).description);
  if (value.is_list() && value.items.empty()) throw UsageError("the list is empty; put a value in it, or remove it");
  if (value.is_scalar() && type_of(key).trait != ValueType::verbatim) {
    if (reading.keeps_as_written(value)) return value.text;
    if (!key.null_word.empty() && find_choice(text_of(value), {&key.null_word, 1})) return nullptr;
  }
  return type_of(key).read(value, key, reading);
}

std::optional<Json> read_field(const Yaml& value, const Key& key, const Reading& reading) {
  try {
    if (is_sweep(value, key)) throw UsageError("cannot be swept here; give one value, or sweep the whole mapping");
  } catch (const UsageError& error) {
    reading.mistakes.add(value.place, key.name, error);
    return std::nullopt;
  }
  return read_value(value, key, reading);
}

}  // namespace

bool Reading::keeps_as_written(const Yaml& value) const { return for_id && has_variable(value.text); }

Json default_of(const Key& key) {
  if (key.default_value.empty()) return nullptr;
  static const Source kBuiltIn{"built-in default"};
  Mistakes none;
  return read_or_throw({Yaml::Kind::scalar, {&kBuiltIn}, std::string(key.default_value)}, key, {none});
}

std::vector<const Yaml*> sweep_values(const Yaml& written, const Key& key) {
  return !written.items.empty() && is_sweep(written, key) ? written.items : std::vector{&written};
}

std::optional<Json> read_value(const Yaml& value, const Key& key, const Reading& reading) {
  const size_t earlier = reading.mistakes.count();
  try {
    Json read = read_or_throw(value, key, reading);
    if (reading.mistakes.count() == earlier) return std::optional<Json>(std::in_place, std::move(read));
  } catch (const UsageError& error) {
    reading.mistakes.add(value.place, key.name, error);
  }
  return std::nullopt;
}

Json read_fields(const Yaml& mapping, std::span<const Key> fields, std::string_view owner, const Reading& reading) {
  if (!mapping.is_mapping()) {
    throw Mistake(mapping.place, "this is {}; write a mapping of {}", described(mapping),
                  listed(names_of(fields), "and"));
  }
  std::set<std::optional<std::string_view>> misspelt;
  for (const Yaml::Entry& entry : mapping.entries) {
    if (find_key(fields, entry.key->text)) continue;
    misspelt.insert(refuse_key(entry, names_of(fields), owner, reading.mistakes));
  }
  Json full = Json::object();
  Json without_defaults = Json::object();
  for (const Key& field : fields) {
    const Json fallback =
        field.default_from.empty() ? default_of(field) : derived_default(field, full.value(field.default_from, Json()));
    const Yaml* written = mapping.find(field.name);
    if (!written && field.is_required() && !misspelt.contains(field.name)) {
      reading.mistakes.add(mapping.place, field.name, fmt::format("{} needs this key: {}", owner, field.help));
    }
    const Json value = written ? read_field(*written, field, reading).value_or(Json()) : fallback;
    if (!value.is_null()) full[field.name] = value;
    if (value != fallback) without_defaults[field.name] = value;
  }
  return reading.for_id ? without_defaults : full;
}

std::optional<std::string_view> refuse_key(const Yaml::Entry& entry, std::span<const std::string_view> taken,
                                           std::string_view owner, Mistakes& mistakes) {
  constexpr size_t kMostListed = 12;
  const std::string& key = entry.key->text;
  const std::optional<std::string_view> meant = meant_key(key, taken);
  std::string remedy = taken.size() <= kMostListed ? "it takes " + listed(taken, "and") : "`tbench ops` lists its keys";
  if (entry.value->is_empty()) remedy = "if this is part of the value before it, put that value in quotes";
  if (meant) remedy = fmt::format("did you mean {}?", *meant);
  if (key.find_first_of(":=") != std::string::npos) remedy = "write `key: value`, with a space after the colon";
  mistakes.add(entry.key->place, "", fmt::format("{} has no key {}; {}", owner, shown(key), remedy));
  return meant;
}

std::string text_of(const Yaml& value) {
  if (!value.is_scalar()) throw Mistake(value.place, "this is {}; write a single value", described(value));
  for (const std::string& name : variables_in(value.text)) {
    if (!names_a_secret(name) || !std::getenv(name.c_str())) continue;
    throw Mistake(value.place,
                  "reports would show the value of {}, whose name says that it is a secret; use it only in `env`, or "
                  "give the variable another name",
                  name);
  }
  return expand_variables(value.text);
}

}  // namespace tbench::suite
