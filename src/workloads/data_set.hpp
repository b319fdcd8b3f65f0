#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/npy.hpp"
#include "workloads/workload.hpp"

namespace tbench {

/// A .npy file, as batches for one tensor. The file has the tensor's shape with any size on the first axis that is no
/// smaller, or with one more axis in front. The walk wraps around at the file's end.
class DataSet {
 public:
  /// `channels_last` says that the file's last axis holds the channels. Throws a UsageError.
  DataSet(const std::string& file, bool channels_last, Tensor tensor);

  /// From nested lists of numbers: as many as the tensor has, or as its last axes have, and then they are repeated.
  DataSet(const Json& numbers, Tensor tensor);

  /// Whether batches differ.
  bool walks() const { return rows_ > rows_per_batch_; }
  /// Rounded to the tensor's dtype. Throws a UsageError on what is no valid integer, index or label.
  HostTensor batch(int64_t index) const;

 private:
  void require_valid(double value) const;
  /// The file itself, where it holds a weight just as that is needed.
  std::optional<HostTensor> mapped_weight() const;

  std::string path_;
  std::optional<MappedNpy> file_;
  HostTensor given_;  ///< where there is no file
  Tensor tensor_;
  int64_t rows_ = 0;
  int64_t rows_per_batch_ = 0;
  int64_t row_stride_ = 0;
  Shape row_shape_;
  Shape row_strides_;
};

/// Of the entry `name` of a case's `data`, with an image's channels first. Throws a KeyError as `open_data_sets` does.
Shape shape_of_data(const Params& data, const std::string& name);

/// The files of a case's `data` key, by the name of their tensor. Throws a KeyError whose key is `data/NAME`.
std::map<std::string, DataSet> open_data_sets(const Workload& workload, const Params& params);

}  // namespace tbench
