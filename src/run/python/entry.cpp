// The one symbol of the worker's library, which backends/python/tbench_worker/main.py calls through ctypes.
#include <fmt/format.h>

#include <cstdlib>

#include "run/worker/python_worker.hpp"
#include "run/worker/serve.hpp"

extern "C" int tbench_serve_in_python(const char* handover, const char* (*ask)(const char*), double (*run)(int64_t)) {
  try {
    return tbench::resume_serving(tbench::take_over(handover, ask, run));
  } catch (const std::exception& error) {
    fmt::print(stderr, "tbench: {}\n", error.what());
    return EXIT_FAILURE;
  }
}
