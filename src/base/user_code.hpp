#pragma once

// The keys that name a user's code, as `path:function`.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/params.hpp"

namespace tbench {

struct UserFunction {
  std::filesystem::path file;
  std::string name;

  bool is_python() const { return file.extension() == ".py"; }
};

/// What `impl`, `function` or `reference` names; nothing if the key is absent or has one of tbench's own words.
std::optional<UserFunction> function_in(const Params& params, std::string_view key);
/// The one that the case times, if it is the user's.
std::optional<UserFunction> timed_function(const Params& params);

/// The choices of `impl` that run tbench's graph in PyTorch.
inline constexpr std::string_view kPyTorchImpls[] = {"torch", "torch.compile"};
bool runs_in_pytorch(const Params& params);
/// Whether the case's worker must be a Python interpreter.
bool runs_in_python(const Params& params);

}  // namespace tbench
