#pragma once

#include <map>
#include <string>
#include <utility>

#include "suite/values/value.hpp"

namespace tbench::suite {

/// One written value of a key, in each form that cases need. All cases of a sweep share it.
struct Setting {
  const Key* key;
  const Yaml* written;
  /// For the case's params.
  Json value;
  /// For its id; see Reading::for_id.
  Json identity;
  /// For its name.
  std::string label;
  /// For its reproduction line: YAML that means the same in the current folder. Only `env` keeps its `${NAME}`.
  std::string yaml;
  /// For `env.BATCH` in a `versus`: BATCH. The rest is then that of a mapping with this one entry.
  std::string entry;

  std::string name() const { return entry.empty() ? std::string(key->name) : fmt::format("{}.{}", key->name, entry); }
};

/// Reads each written value once.
class Settings {
 public:
  explicit Settings(Mistakes& mistakes, StandIn stand_in = {}) : mistakes_(mistakes), stand_in_(std::move(stand_in)) {}

  /// Null, with a mistake added, for a bad value.
  const Setting* read(const Yaml& written, const Key& key, std::string_view entry = {});

 private:
  Mistakes& mistakes_;
  StandIn stand_in_;
  std::filesystem::path current_folder_ = std::filesystem::current_path();
  std::map<std::pair<const Yaml*, const Key*>, std::optional<Setting>> known_;
};

/// A value with no quotes or brackets, such as `8x64` or `A=1,B=2`.
std::string plain_text(const Json& value, const Key& key);

}  // namespace tbench::suite
