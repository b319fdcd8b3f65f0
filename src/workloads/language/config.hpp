#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tbench::language {

/// A decoder of the Llama family.
struct Config {
  int64_t layers, hidden, ffn, heads, kv_heads, head_dim, vocabulary;
  double epsilon;
  bool is_tied;
  bool has_qkv_bias, has_output_bias, has_ffn_bias;
  bool normalises_heads;
  /// By layer.
  std::vector<bool> rotates;
  /// The angle by which each pair of a head turns from one position to the next, and the factor of cosines and sines.
  std::vector<float> frequencies;
  double rotary_factor = 1;
};

/// From the text of Hugging Face's config.json, for sequences of `length`. Throws a UsageError that names what is
/// missing, or what tbench does not implement.
Config parse_config(std::string_view text, int64_t length);

}  // namespace tbench::language
