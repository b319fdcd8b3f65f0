#include "base/params.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace tbench {
namespace {

template <class T>
T get(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end()) throw Error("the key '{}' is missing", key);
  try {
    return found->get<T>();
  } catch (const Json::type_error&) {
    throw Error("the key '{}' cannot be {}", key, found->dump());
  }
}

}  // namespace

Params::Params() {
  static const auto empty = std::make_shared<const Json>(Json::object());
  object_ = empty;
}

Params::Params(Json object) : object_(std::make_shared<const Json>(std::move(object))) {}

Params Params::parse(std::string_view json_text) { return Params(Json::parse(json_text)); }

bool Params::has(std::string_view key) const {
  const auto found = object_->find(key);
  return found != object_->end() && !found->is_null();
}

bool Params::is_text(std::string_view key) const { return has(key) && object_->find(key)->is_string(); }

bool Params::flag(std::string_view key) const { return get<bool>(*object_, key); }
int64_t Params::integer(std::string_view key) const { return get<int64_t>(*object_, key); }
double Params::number(std::string_view key) const { return get<double>(*object_, key); }
std::string Params::text(std::string_view key) const { return get<std::string>(*object_, key); }
std::vector<int64_t> Params::integers(std::string_view key) const { return get<std::vector<int64_t>>(*object_, key); }
std::vector<std::string> Params::texts(std::string_view key) const {
  return get<std::vector<std::string>>(*object_, key);
}
Params Params::mapping(std::string_view key) const { return Params(get<Json>(*object_, key)); }

std::vector<Params> Params::mappings(std::string_view key) const {
  std::vector<Params> all;
  for (Json& item : get<Json>(*object_, key)) all.emplace_back(std::move(item));
  return all;
}

std::vector<std::string> Params::keys() const {
  std::vector<std::string> all;
  for (const auto& item : object_->items()) all.push_back(item.key());
  return all;
}

Params Params::with(std::string_view key, Json value) const {
  Json copy = *object_;
  copy[key] = std::move(value);
  return Params(std::move(copy));
}

}  // namespace tbench
