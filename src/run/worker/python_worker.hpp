#pragma once

// A worker whose case needs Python becomes the user's interpreter, which loads the worker again as a library.
// backends/python/tbench_worker/main.py is the other side.

#include <optional>
#include <string>

#include "base/params.hpp"

namespace tbench {

/// What outlives the change of program.
struct Handover {
  int in = -1;  ///< the descriptors of the supervisor's connection
  int out = -1;
  std::string request;  ///< which is still to be answered
};

/// The keys of the request's case with its `device` settled, if that needs Python and this process is not yet an
/// interpreter.
std::optional<Params> case_for_python(const Json& request);

/// Returns only by throwing.
[[noreturn]] void become_python(const Params& params, const Handover& handover);

/// In the interpreter, from the text that `become_python` left for it.
Handover take_over(const char* text, const char* (*ask)(const char*), double (*run)(int64_t));

}  // namespace tbench
