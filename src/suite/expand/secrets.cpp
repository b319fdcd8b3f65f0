#include "suite/expand/secrets.hpp"

#include <cstdlib>

#include "base/secrets.hpp"
#include "suite/values/variables.hpp"

namespace tbench::suite {
namespace {

/// Copies the entries of an `env` that hold a variable to `place` in `written`, and adds their values to `secrets`.
void take_entries(const Setting& env, const std::string& place, Json& written, Json& secrets) {
  for (const auto& [key, text] : env.written->entries) {
    if (!has_variable(text->text)) continue;
    if (env.entry.empty()) written[Json::json_pointer(place)][key->text] = text->text;
    if (!env.entry.empty()) written["versus"][env.name()] = text->text;
    for (const std::string& name : variables_in(text->text)) {
      const char* value = std::getenv(name.c_str());
      if (value && (is_worth_masking(value) || names_a_secret(name) || names_a_secret(key->text)))
        secrets[name] = value;
    }
  }
}

}  // namespace

void mark_secrets(std::span<ExpandedCase> expanded_cases) {
  Json secrets = Json::object();
  for (ExpandedCase& expanded : expanded_cases) {
    Json written;
    if (const Setting* env = expanded.find("env")) take_entries(*env, "/env", written, secrets);
    for (const Setting* setting : expanded.sweep->versus) {
      if (setting->key->type == KeyType::environment) take_entries(*setting, "/versus/env", written, secrets);
    }
    if (!written.is_null()) expanded.made.written_env = Params(std::move(written));
  }
  // Every case inherits the variables, and may print those that only another one names.
  const Params shared(std::move(secrets));
  for (ExpandedCase& expanded : expanded_cases) expanded.made.secrets = shared;
}

}  // namespace tbench::suite
