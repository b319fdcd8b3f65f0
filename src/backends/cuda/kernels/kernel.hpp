#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/kernels/view.hpp"

namespace tbench::cuda {

/// Threads of every launch; `elements.cuh` has the same constant.
constexpr int kBlockSize = 256;

/// The text of this folder's .cuh files, which the build embeds.
extern const std::string_view kDevicePrelude;

/// One launch of generated code.
struct Kernel {
  struct Parameter {
    BufferId buffer;
    bool written;
  };

  std::string label;
  /// Statements over `count` and the pointers that `pointer` names.
  std::string body;
  /// An argument and not a constant, so that launches which differ only in length share their code.
  int64_t count = 0;
  int64_t blocks = 1;
  /// Each buffer comes once, which lets all pointers be `__restrict__`.
  std::vector<Parameter> parameters;

  /// The name of the pointer to the start of `buffer`.
  std::string pointer(BufferId buffer, bool written);
  /// The same as a pointer to `view`'s first element.
  std::string elements(const View& view, bool written);
  /// Makes it a thread for each of `items`, which runs `statements` with its number in `item`.
  void run_for_each(int64_t items, int64_t extent, const std::string& statements);
  /// The parameter list and the body.
  std::string definition() const;
};

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// An unsigned type in which offsets up to `extent` are safe. 64-bit division is slow on a GPU.
std::string_view index_type(int64_t extent);

/// `value` as an `f32` in device code.
std::string literal(double value);
/// The same as an `i64`; infinity is its largest value.
std::string integer_literal(double value);

}  // namespace tbench::cuda
