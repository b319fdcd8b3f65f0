#include "graph/reference/values.hpp"

#include <map>

namespace tbench {
namespace {

const float* table_of(DType narrow) {
  static std::map<DType, std::vector<float>> tables;
  std::vector<float>& table = tables[narrow];
  if (table.empty()) {
    table.resize(1 << 8 * size_of(narrow));
    for (uint32_t bits = 0; bits < table.size(); ++bits) table[bits] = traits_of(narrow).load(&bits);
  }
  return table.data();
}

}  // namespace

Values values_of(const HostTensor& tensor) {
  const void* data = tensor.bytes().data();
  const auto owner = std::make_shared<HostTensor>(tensor);
  if (is_stored_as_float(tensor.dtype())) return {.floats = static_cast<const float*>(data), .owner = owner};
  if (is_half(tensor.dtype()))
    return {.narrow = {static_cast<const uint16_t*>(data), nullptr, table_of(tensor.dtype())}, .owner = owner};
  if (size_of(tensor.dtype()) == 1)
    return {.narrow = {nullptr, static_cast<const uint8_t*>(data), table_of(tensor.dtype())}, .owner = owner};
  const auto copy = std::make_shared<double[]>(tensor.elements());
  for (int64_t index = 0; index < tensor.elements(); ++index) copy[index] = tensor[index];
  return {.doubles = copy.get(), .owner = copy};
}

}  // namespace tbench
