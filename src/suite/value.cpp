#include "suite/value.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "suite/scalars.hpp"
#include "suite/value_types.hpp"
#include "suite/variables.hpp"

namespace tbench::suite {
namespace {

const ValueType& type_of(KeyType type) {
  switch (type) {
      // clang-format off
    case KeyType::flag: return kFlag;
    case KeyType::count: return kCount;
    case KeyType::whole: return kWhole;
    case KeyType::integer: return kInteger;
    case KeyType::number: return kPositive;
    case KeyType::text: return kText;
    case KeyType::choice: return kChoice;
    case KeyType::shape: return kShape;
    case KeyType::sizes: return kSizes;
    case KeyType::pair: return kPair;
    case KeyType::padding: return kPadding;
    case KeyType::axes: return kAxes;
      // clang-format on
  }
  throw Error("a key has an unknown type");
}

bool is_sweep(const Yaml& written, const CaseKey& key) {
  return written.is_list() && (!key.type->is_sweep || key.type->is_sweep(written));
}

Json read_or_throw(const Yaml& value, const CaseKey& key, const Reading& reading) {
  if (value.is_empty()) throw UsageError("has no value; give it one ({}), or remove it", key.type->description);
  if (value.is_list() && value.items.empty()) throw UsageError("the list is empty; put a value in it, or remove it");
  if (value.is_scalar() && key.type->trait != ValueType::verbatim) {
    if (reading.for_id && has_variable(value.text)) return value.text;
    if (!key.null_word.empty() && find_choice(text_of(value), {&key.null_word, 1})) return nullptr;
  }
  return key.type->read(value, key, reading);
}

std::optional<Json> read_field(const Yaml& value, const CaseKey& key, const Reading& reading) {
  try {
    if (is_sweep(value, key)) throw UsageError("cannot be swept here; give one value, or sweep the whole mapping");
  } catch (const UsageError& error) {
    reading.mistakes.add(value.place, key.name, error);
    return std::nullopt;
  }
  return read_value(value, key, reading);
}

}  // namespace

CaseKey case_key(const Key& key) {
  return {.name = key.name,
          .type = &type_of(key.type),
          .default_value = key.default_value,
          .help = key.help,
          .choices = key.choices,
          .default_from = key.default_from,
          .default_times = key.default_times,
          .required = key.default_value.empty() && key.default_from.empty() && !key.may_be_absent};
}

std::vector<CaseKey> case_keys(std::span<const Key> keys) {
  std::vector<CaseKey> converted;
  for (const Key& key : keys) converted.push_back(case_key(key));
  return converted;
}

std::vector<std::string_view> names_of(std::span<const CaseKey> keys) {
  std::vector<std::string_view> names;
  for (const CaseKey& key : keys) names.push_back(key.name);
  return names;
}

const CaseKey* find_key(std::span<const CaseKey> keys, std::string_view name) {
  const auto found = std::ranges::find(keys, name, &CaseKey::name);
  return found == keys.end() ? nullptr : &*found;
}

Json default_of(const CaseKey& key) {
  if (key.default_value.empty()) return nullptr;
  static const Source kBuiltIn{"built-in default"};
  Mistakes none;
  return read_or_throw({Yaml::Kind::scalar, {&kBuiltIn}, std::string(key.default_value)}, key, {none});
}

Json derived_default(const CaseKey& key, const Json& other) {
  if (key.default_times == 1) return other;
  if (!other.is_number_integer()) return nullptr;
  // A size this large is refused when the graph is built.
  return std::min(other.get<int64_t>(), INT64_MAX / key.default_times) * key.default_times;
}

std::vector<const Yaml*> sweep_values(const Yaml& written, const CaseKey& key) {
  return !written.items.empty() && is_sweep(written, key) ? written.items : std::vector{&written};
}

std::optional<Json> read_value(const Yaml& value, const CaseKey& key, const Reading& reading) {
  const size_t earlier = reading.mistakes.count();
  try {
    Json read = read_or_throw(value, key, reading);
    if (reading.mistakes.count() == earlier) return std::optional<Json>(std::in_place, std::move(read));
  } catch (const UsageError& error) {
    reading.mistakes.add(value.place, key.name, error);
  }
  return std::nullopt;
}

Json read_fields(const Yaml& mapping, std::span<const CaseKey> fields, std::string_view owner, const Reading& reading) {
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
  for (const CaseKey& field : fields) {
    const Json fallback =
        field.default_from.empty() ? default_of(field) : derived_default(field, full.value(field.default_from, Json()));
    const Yaml* written = mapping.find(field.name);
    if (!written && field.required && !misspelt.contains(field.name)) {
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
  std::optional<std::string_view> meant = find_choice(key, taken);
  if (!meant) meant = closest_word(key, taken);
  std::string remedy = taken.size() <= kMostListed ? "it takes " + listed(taken, "and") : "`tbench ops` lists its keys";
  if (entry.value->is_empty()) remedy = "if this is part of the value before it, put that value in quotes";
  if (meant) remedy = fmt::format("did you mean {}?", *meant);
  if (key.find_first_of(":=") != std::string::npos) remedy = "write `key: value`, with a space after the colon";
  mistakes.add(entry.key->place, "", fmt::format("{} has no key {}; {}", owner, shown(key), remedy));
  return meant;
}

std::string text_of(const Yaml& value) {
  if (!value.is_scalar()) throw Mistake(value.place, "this is {}; write a single value", described(value));
  return expand_variables(value.text);
}

}  // namespace tbench::suite
