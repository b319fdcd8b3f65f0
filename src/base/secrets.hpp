#pragma once

// Keeping the values of environment variables out of what tbench prints and stores.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/params.hpp"

namespace tbench {

/// Whether a variable's name, such as `HF_TOKEN`, says that it holds a secret.
bool names_a_secret(std::string_view name);

/// Whether to look for a variable's value in text. `4` or `1024` would be found all over a log, and mean something
/// else.
bool is_worth_masking(std::string_view value);

/// Puts `${NAME}` in the place of a variable's value.
class Mask {
 public:
  /// `variables` maps names to values. The variables of this process that `names_a_secret` are masked too.
  explicit Mask(const Params& variables = {});

  std::string operator()(std::string_view text) const;
  /// For text that comes in pieces: masks and removes all of `pending` but an end that may be the start of a value.
  std::string take_from(std::string& pending) const;

 private:
  void add(std::string_view name, std::string_view value);
  std::string masked_start(std::string_view& text, size_t length) const;

  /// Each value and what stands for it, the longest value first.
  std::vector<std::pair<std::string, std::string>> replacements_;
};

}  // namespace tbench
