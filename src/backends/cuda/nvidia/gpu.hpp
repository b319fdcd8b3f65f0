#pragma once

#include <cstdint>
#include <string>

namespace tbench::cuda {

/// What planning needs to know of a GPU.
struct Gpu {
  std::string name;
  int architecture = 0;  ///< 90 for sm_90
  int multiprocessors = 0;
  int64_t memory = 0;
  int64_t l2_bytes = 0;
  /// Of a GPU that is here.
  std::string pci_address;
  /// Of a GPU that is not here: the JSON from which cuDNN plans.
  std::string description;

  bool is_present() const { return description.empty(); }
};

/// Throws Unsupported, with a remedy, where the driver or that GPU is absent. Starts nothing on the GPU.
Gpu find_gpu(int index);
/// At least 1, or it throws as `find_gpu` does.
int count_gpus();

/// `h100`, `a100`, or the path of a description.
Gpu absent_gpu(const std::string& name);

}  // namespace tbench::cuda
