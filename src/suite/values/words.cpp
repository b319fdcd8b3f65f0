#include "suite/values/words.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "suite/yaml/mistakes.hpp"

namespace tbench::suite {
namespace {

/// Other names, without their separators. One counts only where its meaning is among the choices.
constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    // clang-format off
    {"yes", "true"}, {"on", "true"}, {"no", "false"}, {"off", "false"},
    {"none", "off"}, {"false", "off"}, {"no", "off"}, {"all", "auto"},
    {"fp32", "f32"}, {"float32", "f32"}, {"float", "f32"}, {"single", "f32"},
    {"fp16", "f16"}, {"float16", "f16"}, {"half", "f16"},
    {"fp8", "f8"}, {"float8", "f8"}, {"e4m3", "f8"}, {"float8e4m3fn", "f8"},
    {"bfloat16", "bf16"}, {"bfloat", "bf16"}, {"tfloat32", "tf32"}, {"tensorfloat32", "tf32"},
    {"int32", "i32"}, {"int", "i32"}, {"int64", "i64"}, {"long", "i64"}, {"uint8", "u8"}, {"boolean", "bool"},
    {"int8", "i8"}, {"i8", "int8"}, {"q80", "int8"}, {"i4", "int4"}, {"q40", "int4"},
    {"int16", "i16"}, {"uint16", "u16"}, {"uint32", "u32"},
    {"bicubic", "cubic"}, {"zeros", "constant"}, {"edge", "replicate"},
    {"deconv", "conv_transpose2d"}, {"upsample", "interpolate"}, {"resize", "interpolate"}, {"clip", "clamp"},
    {"greater", "gt"}, {"less", "lt"}, {"equal", "eq"},
    {"fwd", "forward"}, {"inference", "forward"}, {"bwd", "backward"}, {"training", "train"},
    {"channelslast", "nhwc"}, {"channelsfirst", "nchw"}, {"gpu", "cuda"},
    {"dnnl", "onednn"}, {"mkldnn", "onednn"}, {"cublaslt", "cublas"}, {"highway", "simd"},
    {"sse4", "sse41"}, {"avxvnni", "avx2_vnni"}, {"avx512f", "avx512"}, {"avx512core", "avx512"},
    {"avx512corevnni", "avx512_vnni"}, {"avx512corebf16", "avx512_bf16"}, {"avx512corefp16", "avx512_fp16"},
    {"avx512coreamx", "amx"}, {"asimd", "neon"},
    {"gemm", "matmul"}, {"bmm", "matmul"}, {"dense", "linear"}, {"conv", "conv2d"}, {"swish", "silu"},
    {"maxpool", "maxpool2d"}, {"avgpool", "avgpool2d"}, {"batchnorm2d", "batchnorm"}, {"sdpa", "attention"},
    {"cat", "concat"}, {"average", "mean"}, {"minimum", "min"}, {"maximum", "max"},
    {"dot", "point"}, {"period", "point"}, {",", "comma"},
    // clang-format on
};

std::string squashed(std::string_view text) {
  std::string word = lower_case(trimmed(text));
  if (word.starts_with("torch.")) word.erase(0, word.find('.'));
  std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == '.' || c == ' '; });
  return word;
}

}  // namespace

std::optional<std::string_view> find_choice(std::string_view text, std::span<const std::string_view> choices) {
  if (const auto exact = std::ranges::find(choices, text); exact != choices.end()) return *exact;
  const std::string word = squashed(text);
  for (const std::string_view choice : choices) {
    if (squashed(choice) == word) return choice;
  }
  for (const auto& [alias, meaning] : kAliases) {
    if (alias == word && std::ranges::count(choices, meaning) > 0) return meaning;
  }
  return std::nullopt;
}

std::string_view parse_choice(std::string_view text, std::span<const std::string_view> choices) {
  if (const auto choice = find_choice(text, choices)) return *choice;
  if (std::ranges::any_of(text, [](unsigned char c) { return c > 127; })) {
    throw UsageError("{} is unknown, and has characters that are not ASCII; type it again in plain letters",
                     shown(text));
  }
  constexpr size_t kMostListed = 13;
  if (choices.size() <= kMostListed) throw UsageError("{} is unknown; use {}", shown(text), listed(choices));
  throw UsageError("{} is unknown; {}", shown(text), suggestion(text, choices, "`tbench ops` lists what there is"));
}

std::vector<std::string_view> aliases_of(std::string_view choice) {
  std::vector<std::string_view> aliases;
  for (const auto& [alias, meaning] : kAliases) {
    if (meaning == choice) aliases.push_back(alias);
  }
  return aliases;
}

}  // namespace tbench::suite
