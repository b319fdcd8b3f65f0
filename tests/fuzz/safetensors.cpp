// A tensor that is accepted lies within the file. The same bytes are also tried as a model's config.json.
#include "base/safetensors.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "workloads/language/config.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  if (size > 0 && data[0] == '{') tbench::language::parse_config({data, size}, 100);
  for (const auto& [name, tensor] : tbench::parse_safetensors({data, size})) {
    if (tensor.bytes.data() < data || tensor.bytes.data() + tensor.bytes.size() > data + size) std::abort();
  }
  return 0;
} catch (const tbench::UsageError&) {
  return 0;
}
