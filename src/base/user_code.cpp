#include "base/user_code.hpp"

#include <algorithm>

namespace tbench {

std::optional<UserFunction> function_in(const Params& params, std::string_view key) {
  const std::string text = params.has(key) ? params.text(key) : "";
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos) return std::nullopt;
  return UserFunction{text.substr(0, colon), text.substr(colon + 1)};
}

std::optional<UserFunction> timed_function(const Params& params) {
  return function_in(params, params.has("function") ? "function" : "impl");
}

bool runs_in_pytorch(const Params& params) {
  return params.has("impl") && std::ranges::count(kPyTorchImpls, params.text("impl")) > 0;
}

bool runs_in_python(const Params& params) {
  const std::optional<UserFunction> function = timed_function(params);
  return function ? function->is_python() : runs_in_pytorch(params);
}

}  // namespace tbench
