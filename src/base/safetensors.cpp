#include "base/safetensors.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/mapped_file.hpp"

namespace tbench {
namespace {

constexpr uint64_t kLargestHeader = 100'000'000;  // the format's own limit

std::optional<Shape> sizes_under(const nlohmann::json& entry, const char* key) {
  const auto is_size = [](const nlohmann::json& one) { return one.is_number_unsigned() && one <= INT64_MAX; };
  if (!entry.contains(key) || !entry[key].is_array() || !std::ranges::all_of(entry[key], is_size)) return std::nullopt;
  return entry[key].get<Shape>();
}

SafeTensor safe_tensor(const std::string& name, const nlohmann::json& entry, std::string_view data) {
  const std::optional<Shape> shape = sizes_under(entry, "shape");
  const std::optional<Shape> ends = sizes_under(entry, "data_offsets");
  if (!shape || !ends || ends->size() != 2 || ends->front() > ends->back() || !entry.contains("dtype") ||
      !entry["dtype"].is_string()) {
    throw UsageError("its header does not say what or where '{:.200}' is", name);
  }
  if (ends->back() > data.size())
    throw UsageError("it is cut off: at least {} bytes are missing", ends->back() - data.size());
  SafeTensor tensor{entry["dtype"], std::nullopt, *shape, data.substr(ends->front(), ends->back() - ends->front())};
  if (tensor.type == "F32") tensor.dtype = DType::f32;
  if (tensor.type == "F16") tensor.dtype = DType::f16;
  if (tensor.type == "BF16") tensor.dtype = DType::bf16;
  if (!tensor.dtype) return tensor;
  double bytes = size_of(*tensor.dtype);
  for (const int64_t size : tensor.shape) bytes *= static_cast<double>(size);
  if (bytes != static_cast<double>(tensor.bytes.size()))
    throw UsageError("'{:.200}' has {} bytes, which does not fit its shape and type", name, tensor.bytes.size());
  return tensor;
}

}  // namespace

std::map<std::string, SafeTensor> parse_safetensors(std::string_view file) {
  if (file.starts_with(kLfsPointerStart))
    throw UsageError("it is a Git LFS pointer; fetch the weights themselves with `git lfs pull`");
  uint64_t length = 0;
  if (file.size() <= sizeof length) throw UsageError("it is cut off before its header");
  std::memcpy(&length, file.data(), sizeof length);
  file.remove_prefix(sizeof length);
  if (length > kLargestHeader || file[0] != '{') throw UsageError("it is no safetensors file");
  if (length > file.size()) throw UsageError("it is cut off within its header");

  const auto header = nlohmann::json::parse(file.substr(0, length), nullptr, false);
  if (!header.is_object()) throw UsageError("its header is no JSON");
  std::map<std::string, SafeTensor> tensors;
  for (const auto& [name, entry] : header.items()) {
    if (name != "__metadata__") tensors[name] = safe_tensor(name, entry, file.substr(length));
  }
  return tensors;
}

}  // namespace tbench
