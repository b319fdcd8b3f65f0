#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "base/mapped_file.hpp"
#include "base/safetensors.hpp"
#include "workloads/packed_weights.hpp"

namespace tbench::language {

/// The files of weights in a model's folder: those that its index names, or else all `*.safetensors`.
std::vector<std::filesystem::path> weight_files_in(const std::filesystem::path& folder);

/// A model's weights, mapped. All of its functions throw a UsageError that names the file.
class Checkpoint {
 public:
  explicit Checkpoint(const std::vector<std::filesystem::path>& files);

  bool is_empty() const { return tensors_.empty(); }
  /// `name` is without the leading `model.`.
  WeightValues take(const std::string& name, const Shape& shape);
  /// A tensor that was not taken shows that the files hold another model than config.json describes.
  void require_all_taken() const;

 private:
  struct Stored {
    SafeTensor tensor;
    MappedFile file;
    std::filesystem::path path;
  };

  std::map<std::string, Stored> tensors_;
  std::set<std::string> taken_;
};

}  // namespace tbench::language
