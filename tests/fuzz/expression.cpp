#include "base/error.hpp"
#include "graph/formula.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  tbench::parse_formula({data, size});
  return 0;
} catch (const tbench::UsageError&) {
  return 0;
}
