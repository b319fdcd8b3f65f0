#include "results/hidden_env.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "results/fingerprint.hpp"

namespace tbench {
namespace {

using Pointer = Json::json_pointer;

/// What `written` put between its plain start and its plain end, as the token of `Bearer ${TOKEN}`.
std::string variable_part(std::string_view value, std::string_view written) {
  const std::string_view start = written.substr(0, written.find('$'));
  const std::string_view end = written.substr(written.rfind('}') + 1);
  if (value.starts_with(start)) value.remove_prefix(start.size());
  if (value.ends_with(end)) value.remove_suffix(end.size());
  return std::string(value);
}

/// The entries of a case's own `env` that hold a variable, as its line for `--case` spells them.
Json written_env_in(std::string_view reproduce) {
  static const std::string kScalar = R"((?:"(?:[^"\\]|\\.)*"|[^"{}, :]+))";
  static const RE2 kEntry("(" + kScalar + "): (" + kScalar + ")");
  // Quoted text is passed over, since a command may hold anything.
  static const RE2 kPart(R"("(?:[^"\\]|\\.)*"|[{ ](?:(versus): |env: \{((?:)" + kScalar + "|[,:] )*)\\})");
  const auto unquoted = [](std::string_view text) {
    return text.starts_with('"') ? Json::parse(text, nullptr, /*allow_exceptions=*/false) : Json(text);
  };
  // The row of a `versus` control comes before the case's own.
  std::string_view entries;
  for (std::string_view versus, found; RE2::FindAndConsume(&reproduce, kPart, &versus, &found) && versus.empty();) {
    if (!found.empty()) entries = found;
  }
  Json written = Json::object();
  for (std::string_view name, text; RE2::FindAndConsume(&entries, kEntry, &name, &text);) {
    const Json key = unquoted(name);
    const Json value = unquoted(text);
    if (key.is_string() && value.is_string() && text.find("${") != text.npos) written[key.get<std::string>()] = value;
  }
  return written;
}

Json object_at(const Params& params, const Pointer& place) {
  return params.json().contains(place) && params.json()[place].is_object() ? params.json()[place] : Json::object();
}

}  // namespace

void hide_env(Result& result, const Params& written) {
  if (written.json().empty()) return;
  const Json values = object_at(result.params, Pointer("/env"));
  const Json texts = object_at(written, Pointer("/env"));
  Json fingerprints = Json::object();
  for (const auto& [name, text] : texts.items()) {
    fingerprints[name] = fingerprint_of(variable_part(values.at(name).get<std::string>(), text.get<std::string>()));
  }
  result.env_fingerprints = Params(std::move(fingerprints));
  Json params = result.params.json();
  params.merge_patch(written.json());
  result.params = Params(std::move(params));
}

void mask_messages(Result& result, const Mask& mask) {
  if (result.reason) result.reason = mask(*result.reason);
  for (std::string& warning : result.warnings) warning = mask(warning);
}

void hide_stored_env(Results& results) {
  std::map<std::pair<std::string, Json>, Json> written_for;
  Json variables = Json::object();
  for (Result& result : results.cases) {
    if (!result.params.has("env") || !result.env_fingerprints.json().empty()) continue;
    const Json values = object_at(result.params, Pointer("/env"));
    const Json texts = written_env_in(result.reproduce);
    Json written = Json::object();
    for (const auto& [name, value] : values.items()) {
      if (!texts.contains(name) || !value.is_string()) continue;
      written["env"][name] = written_for[{name, value}] = texts[name];
      const std::string part = variable_part(value.get<std::string>(), texts[name].get<std::string>());
      if (!is_worth_masking(part) && !names_a_secret(name)) continue;
      std::string label = name;
      while (variables.value(label, part) != part) label += '\'';
      variables[label] = part;
    }
    hide_env(result, Params(std::move(written)));
  }
  if (written_for.empty()) return;

  const Mask mask{Params(std::move(variables))};
  for (Result& result : results.cases) {
    mask_messages(result, mask);
    const Json of_control = object_at(result.params, Pointer("/versus/env"));
    Json params = result.params.json();
    for (const auto& [name, value] : of_control.items()) {
      const auto found = written_for.find({name, value});
      if (found != written_for.end()) params["versus"]["env"][name] = found->second;
    }
    result.params = Params(std::move(params));
  }
}

std::vector<std::string> changed_variables(const Result& before, const Result& after) {
  std::vector<std::string> names = after.env_fingerprints.keys();
  std::erase_if(names, [&](const std::string& name) {
    const auto text_in = [&](const Result& result) { return object_at(result.params, Pointer("/env"))[name]; };
    return !before.env_fingerprints.is_text(name) || !after.env_fingerprints.is_text(name) ||
           text_in(before) != text_in(after) ||
           !fingerprints_differ(before.env_fingerprints.text(name), after.env_fingerprints.text(name));
  });
  return names;
}

}  // namespace tbench
