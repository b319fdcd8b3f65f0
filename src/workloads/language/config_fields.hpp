#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "base/error.hpp"

namespace tbench::language {

/// A mapping in config.json. A null counts as absent, and a value that is absent and has no default is an error.
class ConfigFields {
 public:
  explicit ConfigFields(const nlohmann::json& object) : object_(object) {}

  bool has(const char* key) const { return object_.contains(key) && !object_[key].is_null(); }
  const nlohmann::json& operator[](const char* key) const { return object_.at(key); }

  int64_t count(const char* key, std::optional<int64_t> otherwise = {}, int64_t most = 1 << 24) const {
    const bool fits = has(key) && object_[key].is_number_integer() && object_[key] >= 1 && object_[key] <= most;
    return value(key, otherwise, fits, fmt::format("a whole number from 1 to {}", most));
  }
  double number(const char* key, std::optional<double> otherwise = {}) const {
    return value(key, otherwise, has(key) && object_[key].is_number() && object_[key] > 0, "a number above 0");
  }
  bool flag(const char* key, bool otherwise) const {
    return value<bool>(key, otherwise, has(key) && object_[key].is_boolean(), "true or false");
  }
  std::string text(const char* key, const std::optional<std::string>& otherwise = {}) const {
    return value(key, otherwise, has(key) && object_[key].is_string(), "a text");
  }

 private:
  template <class T>
  T value(const char* key, const std::optional<T>& otherwise, bool fits, std::string_view wanted) const {
    if (fits) return object_[key].get<T>();
    if (has(key)) throw UsageError("its `{}` is not {}", key, wanted);
    if (!otherwise) throw UsageError("it has no `{}`", key);
    return *otherwise;
  }

  const nlohmann::json& object_;
};

}  // namespace tbench::language
