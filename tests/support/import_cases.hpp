#pragma once

// ONNX models that `impl: tbench` must take, in the syntax of `write_onnx`.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace tbench::test {

struct ImportCase {
  std::string_view text;
  /// The ops of the graph that it becomes, in order and without reshapes and broadcasts. Empty for any.
  std::string_view ops;
  int opset = 18;
  bool has_gradient = true;

  std::string_view name() const { return text.substr(0, text.find(' ')); }
};

std::span<const ImportCase> import_cases();

/// Writes the model into `folder`, and gives the keys of a case that runs it with tbench's own kernels.
std::string write_import_case(const std::filesystem::path& folder, const ImportCase& model);

}  // namespace tbench::test
