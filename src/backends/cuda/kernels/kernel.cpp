#include "backends/cuda/kernels/kernel.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tbench::cuda {

std::string Kernel::pointer(BufferId buffer, bool written) {
  size_t index = 0;
  while (index < parameters.size() && parameters[index].buffer != buffer) ++index;
  if (index == parameters.size()) parameters.push_back({buffer, false});
  parameters[index].written |= written;
  return fmt::format("p{}", index);
}

std::string Kernel::elements(const View& view, bool written) {
  return fmt::format("(static_cast<{}{}*>({}) + {})", written ? "" : "const ", name_of(view.dtype),
                     pointer(view.buffer, written), view.offset);
}

void Kernel::run_for_each(int64_t items, int64_t extent, const std::string& statements) {
  count = items;
  blocks = divide_up(items, kBlockSize);
  body += fmt::format(
      "using Index = {};\nconst Index item = Index(blockIdx.x) * kBlockSize + threadIdx.x;\nif (item < count) "
      "{{\n{}}}\n",
      index_type(std::max(items, extent)), statements);
}

std::string Kernel::definition() const {
  std::string text = "(long long count";
  for (size_t index = 0; index < parameters.size(); ++index) {
    text += fmt::format(", {}void* __restrict__ p{}", parameters[index].written ? "" : "const ", index);
  }
  return text + ") {\n" + body + "}\n";
}

std::string_view index_type(int64_t extent) { return extent < int64_t{1} << 31 ? "unsigned" : "unsigned long long"; }

std::string literal(double value) {
  const auto single = static_cast<float>(value);
  if (std::isnan(single)) return "(infinity() - infinity())";
  if (std::isinf(single)) return single > 0 ? "infinity()" : "(-infinity())";
  return fmt::format("({:.8e}F)", single);
}

std::string integer_literal(double value) {
  int64_t whole = 0;
  traits_of(DType::i64).store(value, &whole);
  return fmt::format("({}LL)", std::max(whole, -INT64_MAX));
}

}  // namespace tbench::cuda
