#pragma once

// Small models in ONNX's textual syntax, so that no test downloads one.

#include <filesystem>
#include <string_view>

namespace tbench::test {

struct OnnxSettings {
  /// For a text that does not begin with a header of its own.
  int opset = 17;
  /// Puts the weights into PATH.data.
  bool external_data = false;
};

/// Returns `path`. An input whose name begins with `w_` becomes a weight, with values that follow from its name and lie
/// within 1 of 0, or within 100 for integers. Throws an Error for a text that does not parse.
std::filesystem::path write_onnx(const std::filesystem::path& path, std::string_view text, OnnxSettings settings = {});

/// A BERT in miniature, with a table of 50 rows and the sizes `batch_size` and `sequence_length`.
constexpr std::string_view kEncoder = R"(
  encoder (int64[batch_size, sequence_length] input_ids, int64[batch_size, sequence_length] attention_mask,
           float[50, 16] w_table, float[16, 32] w_up, float[32, 16] w_down)
      => (float[batch_size, sequence_length, 16] hidden) <int64[1] last = {2}> {
    [embed] rows = Gather(w_table, input_ids)
    [up] wide = MatMul(rows, w_up)
    [activation] active = Tanh(wide)
    [down] narrow = MatMul(active, w_down)
    column = Unsqueeze(attention_mask, last)
    keep = Cast<to = 1>(column)
    [mask] hidden = Mul(narrow, keep)
  })";

/// The same, with its activation rounded to 8 bits.
constexpr std::string_view kQuantisedEncoder = R"(
  encoder (int64[batch_size, sequence_length] input_ids, int64[batch_size, sequence_length] attention_mask,
           float[50, 16] w_table, float[16, 32] w_up, float[32, 16] w_down)
      => (float[batch_size, sequence_length, 16] hidden) <int64[1] last = {2}> {
    rows = Gather(w_table, input_ids)
    wide = MatMul(rows, w_up)
    active = Tanh(wide)
    steps, scale, zero = DynamicQuantizeLinear(active)
    rounded = DequantizeLinear(steps, scale, zero)
    narrow = MatMul(rounded, w_down)
    column = Unsqueeze(attention_mask, last)
    keep = Cast<to = 1>(column)
    hidden = Mul(narrow, keep)
  })";

}  // namespace tbench::test
