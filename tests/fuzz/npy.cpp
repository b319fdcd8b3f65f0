// The first and last elements of an array that is accepted must lie within the file.
#include "base/npy.hpp"

#include "base/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  const tbench::NpyArray array = tbench::parse_npy({data, size});
  if (const int64_t count = tbench::element_count(array.shape); count > 0) {
    array.at(0);
    array.at(count - 1);
  }
  return 0;
} catch (const tbench::UsageError&) {
  return 0;
}
