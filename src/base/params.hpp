#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace tbench {

using Json = nlohmann::ordered_json;

/// Keys with their normalised values (see KeyType). Immutable, so copies are cheap.
/// A getter throws an Error when its key is absent or has another type.
class Params {
 public:
  Params();
  explicit Params(Json object);
  static Params parse(std::string_view json_text);

  /// False for a null value too.
  bool has(std::string_view key) const;
  bool is_text(std::string_view key) const;

  bool flag(std::string_view key) const;
  int64_t integer(std::string_view key) const;
  double number(std::string_view key) const;
  std::string text(std::string_view key) const;
  std::vector<int64_t> integers(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  Params mapping(std::string_view key) const;
  std::vector<Params> mappings(std::string_view key) const;
  std::vector<std::string> keys() const;

  /// A copy with `key` set.
  Params with(std::string_view key, Json value) const;

  const Json& json() const { return *object_; }

 private:
  std::shared_ptr<const Json> object_;
};

}  // namespace tbench
