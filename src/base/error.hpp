#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace tbench {

/// A failure whose message, written for the user, names the cause. In a case it gives the status `error`.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Bad usage or a bad input file: exit code 2, before anything runs.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The device is absent, or it or the `impl` cannot do the case. Only this becomes `skipped` under `optional`.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// A value that makes no workload. The suite turns `key` into a file and line.
class KeyError : public UsageError {
 public:
  template <class... Args>
  KeyError(std::string key, fmt::format_string<Args...> format, Args&&... args)
      : UsageError(format, std::forward<Args>(args)...), key(std::move(key)) {}

  /// A path from the case, such as `kernel` or `graph/nodes/3/kernel`. Its end may name a key that was not written.
  std::string key;
};

}  // namespace tbench
