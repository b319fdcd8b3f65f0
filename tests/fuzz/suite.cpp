// A suite's YAML and values. Whatever is accepted must be accepted again from its reproduction line.
#include "suite/suite.hpp"

#include "base/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  tbench::Suite suite;
  try {
    suite = tbench::load_suite({.cases = {std::string(data, size)}});
  } catch (const tbench::UsageError&) {
    return 0;
  }
  tbench::load_suite({.cases = {suite.cases.back().reproduce}});
  return 0;
}
