// Results that are accepted must be accepted again once written.
#include "base/error.hpp"
#include "results/result_json.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  tbench::Results results;
  try {
    results = tbench::results_from_text({data, size}, "input");
  } catch (const tbench::UsageError&) {
    return 0;
  }
  tbench::results_from_text(tbench::results_text(results), "output");
  return 0;
}
