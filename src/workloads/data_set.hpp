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
  /// `channels_last` says that the file's last three axes are H x W x C. Throws a UsageError.
  DataSet(const std::string& file, bool channels_last, Tensor tensor);

  /// Whether batches differ.
  bool walks() const { return rows_ > rows_per_batch_; }
  /// Row-major, and rounded to the tensor's dtype. Throws a UsageError on a label that is no class.
  std::vector<float> batch(int64_t index) const;

 private:
  std::string path_;
  MappedNpy file_;
  Tensor tensor_;
  int64_t rows_ = 0;
  int64_t rows_per_batch_ = 0;
  int64_t row_stride_ = 0;
  Shape row_shape_;
  Shape row_strides_;
};

/// The files of a case's `data` key, by the name of their tensor. Throws a KeyError whose key is `data/NAME`.
std::map<std::string, DataSet> open_data_sets(const Workload& workload, const Params& params);

}  // namespace tbench
