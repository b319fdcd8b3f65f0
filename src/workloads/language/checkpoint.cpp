#include "workloads/language/checkpoint.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"

namespace tbench::language {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> shards_of(const fs::path& index) {
  constexpr size_t kLargestIndex = 64'000'000;
  const auto json = nlohmann::json::parse(read_file(index, kLargestIndex), nullptr, false);
  if (!json.contains("weight_map") || json["weight_map"].empty())
    throw UsageError("{} is no JSON with a `weight_map`", index.string());
  std::set<fs::path> shards;
  for (const nlohmann::json& entry : json["weight_map"]) {
    const fs::path name = entry.is_string() ? entry.get<std::string>() : "";
    if (name.empty() || name.has_parent_path())
      throw UsageError("{} names '{:.200}', which is no file in its folder", index.string(), name.string());
    shards.insert(index.parent_path() / name);
  }
  return {shards.begin(), shards.end()};
}

/// The pages that were read leave the process's memory together with the tensor.
HostTensor mapped_tensor(const SafeTensor& tensor, const MappedFile& file) {
  if (reinterpret_cast<uintptr_t>(tensor.bytes.data()) % size_of(*tensor.dtype) == 0) {
    const std::shared_ptr<void> owner(nullptr, [file](void*) { file.release_pages(); });
    return {*tensor.dtype, tensor.shape, tensor.bytes.data(), owner};
  }
  HostTensor copy(*tensor.dtype, tensor.shape);
  std::memcpy(copy.bytes().data(), tensor.bytes.data(), tensor.bytes.size());
  file.release_pages();
  return copy;
}

}  // namespace

std::vector<fs::path> weight_files_in(const fs::path& folder) {
  if (const fs::path index = folder / "model.safetensors.index.json"; exists(index)) return shards_of(index);
  std::set<fs::path> files;
  std::error_code unreadable;
  for (const fs::path& file : fs::directory_iterator(folder, unreadable)) {
    if (file.filename() == "model.safetensors") return {file};
    if (file.extension() == ".safetensors" && !file.filename().string().starts_with("._")) files.insert(file);
  }
  if (unreadable) throw UsageError("cannot list {}: {}", folder.string(), unreadable.message());
  return {files.begin(), files.end()};
}

Checkpoint::Checkpoint(const std::vector<fs::path>& files) {
  constexpr std::string_view kPrefix = "model.";
  for (const fs::path& path : files) {
    try {
      const MappedFile file(path);
      const std::map<std::string, SafeTensor> tensors = parse_safetensors(file.bytes());
      if (tensors.empty()) throw UsageError("it holds no tensor");
      for (const auto& [name, tensor] : tensors) {
        const auto [place, is_new] =
            tensors_.emplace(name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0), Stored{tensor, file, path});
        if (!is_new) throw UsageError("{} has '{:.200}' too", place->second.path.filename().string(), name);
      }
    } catch (const UsageError& error) {
      throw UsageError("cannot read {}: {}", path.string(), error.what());
    }
  }
}

WeightValues Checkpoint::take(const std::string& name, const Shape& shape) {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    throw UsageError("the weights in {} lack {}, which config.json calls for; is a file missing?",
                     tensors_.begin()->second.path.parent_path().string(), name);
  }
  const auto& [tensor, file, path] = found->second;
  if (!tensor.dtype)
    throw UsageError("{} holds {} as {:.20}, and tbench reads F32, F16 and BF16", path.string(), name, tensor.type);
  if (tensor.shape != shape) {
    throw UsageError("{} holds {} as {:.100}, and config.json calls for {}", path.string(), name,
                     shape_text(tensor.shape), shape_text(shape));
  }
  taken_.insert(name);
  const auto whole = [stored = found->second](uint64_t /*seed*/) { return mapped_tensor(stored.tensor, stored.file); };
  WeightValues values = weight_from(whole);
  values.in_place = [whole, own = *tensor.dtype](DType dtype) {
    return dtype == own ? std::optional(whole(0)) : std::nullopt;
  };
  return values;
}

void Checkpoint::require_all_taken() const {
  for (const auto& [name, stored] : tensors_) {
    const bool is_derived = name == "lm_head.weight" || name.ends_with("rotary_emb.inv_freq");
    if (!is_derived && !taken_.contains(name))
      throw UsageError("{} holds {:.200}, for which config.json has no place", stored.path.string(), name);
  }
  const auto head = tensors_.find("lm_head.weight");
  if (head == tensors_.end() || taken_.contains(head->first)) return;
  const Stored& embedding = tensors_.at("embed_tokens.weight");
  const bool is_copy = std::ranges::equal(head->second.tensor.bytes, embedding.tensor.bytes);
  head->second.file.release_pages();
  embedding.file.release_pages();
  if (!is_copy) {
    throw UsageError(
        "{} holds an lm_head.weight that is not the embedding; set tie_word_embeddings to false in config.json",
        head->second.path.string());
  }
}

}  // namespace tbench::language
