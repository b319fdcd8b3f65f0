#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace tbench::suite {

/// The one of `keys` that does what `word` does in PyTorch, Keras, ONNX or another benchmark tool, or that `word`
/// spells in another way.
std::optional<std::string_view> key_for(std::string_view word, std::span<const std::string_view> keys);

/// The same, or else the one that `word` misspells.
std::optional<std::string_view> meant_key(std::string_view word, std::span<const std::string_view> keys);

}  // namespace tbench::suite
