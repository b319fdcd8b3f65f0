#include "suite/secrets.hpp"

#include <cstdlib>

#include "base/secrets.hpp"
#include "suite/value_types.hpp"
#include "suite/variables.hpp"

namespace tbench::suite {
namespace {

/// Copies the entries of an `env` that hold a variable to `place` in `written`, and adds their values to `secrets`.
void take_entries(const Setting& env, const std::string& place, Json& written, Json& secrets) {
  for (const auto& [key, text] : env.written->entries) {
    if (!has_variable(text->text)) continue;
    written[Json::json_pointer(place)][key->text] = text->text;
    for (const std::string& name : variables_in(text->text)) {
      const char* value = std::getenv(name.c_str());
      if (value && (is_worth_masking(value) || names_a_secret(name) || names_a_secret(key->text)))
        secrets[name] = value;
    }
  }
}

}  // namespace

void mark_secrets(std::span<Draft> drafts) {
  Json secrets = Json::object();
  for (Draft& draft : drafts) {
    Json written;
    if (const Setting* env = draft.find("env")) take_entries(*env, "/env", written, secrets);
    for (const Setting* setting : draft.grid->versus) {
      if (setting->key->type == &kEnvironment) take_entries(*setting, "/versus/env", written, secrets);
    }
    if (!written.is_null()) draft.made.written_env = Params(std::move(written));
  }
  // Every case inherits the variables, and may print those that only another one names.
  const Params shared(std::move(secrets));
  for (Draft& draft : drafts) draft.made.secrets = shared;
}

}  // namespace tbench::suite
