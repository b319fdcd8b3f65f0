#pragma once

#include <tbench/kernel.h>

#include <string>
#include <string_view>

namespace tbench::user {

/// The functions that an `impl` names.
struct KernelLibrary {
  std::string symbol;
  std::string label;  ///< such as "libmine.so:my_kernel", for a Step
  std::string hash;   ///< the file's SHA-256
  tbench_kernel* run = nullptr;
  tbench_kernel* prepare = nullptr;  ///< may be null
  tbench_kernel* destroy = nullptr;  ///< may be null
};

/// Loads `path/lib.so:symbol` for the rest of the process's life, since it may leave threads behind. Only workers
/// call this. A missing library or symbol is an Error, and never Unsupported: `optional` must not hide a typo.
KernelLibrary load_kernel(std::string_view impl);

}  // namespace tbench::user
