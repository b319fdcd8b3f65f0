#pragma once

#include <span>
#include <string_view>

namespace tbench::language {

/// A well-known model's shape.
struct Preset {
  std::string_view name;
  std::string_view config;  ///< as config.json would have it
};

std::span<const Preset> presets();

/// Null when there is none.
const Preset* find_preset(std::string_view name);

}  // namespace tbench::language
