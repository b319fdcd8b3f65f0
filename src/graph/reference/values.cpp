#include "graph/reference/values.hpp"

#include <map>
#include <numeric>

namespace tbench {
namespace {

const float* table_of(DType half) {
  static std::map<DType, std::vector<float>> tables;
  std::vector<float>& table = tables[half];
  if (table.empty()) {
    std::vector<uint16_t> all(1 << 16);
    std::iota(all.begin(), all.end(), 0);
    table.resize(all.size());
    traits_of(half).to_floats(all.data(), table);
  }
  return table.data();
}

}  // namespace

Values values_of(const HostTensor& tensor) {
  const void* data = tensor.bytes().data();
  const auto owner = std::make_shared<HostTensor>(tensor);
  if (is_stored_as_float(tensor.dtype())) return {.floats = static_cast<const float*>(data), .owner = owner};
  if (is_half(tensor.dtype()))
    return {.halves = {static_cast<const uint16_t*>(data), table_of(tensor.dtype())}, .owner = owner};
  const auto copy = std::make_shared<double[]>(tensor.elements());
  for (int64_t index = 0; index < tensor.elements(); ++index) copy[index] = tensor[index];
  return {.doubles = copy.get(), .owner = copy};
}

}  // namespace tbench
