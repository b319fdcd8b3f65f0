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
  std::string uuid;           ///< as `nvidia-smi -L` prints it
  bool is_exclusive = false;  ///< whether only one process at a time may use it
  /// Of a GPU that is not here: the JSON from which cuDNN plans.
  std::string description;

  bool is_present() const { return description.empty(); }
  /// Whether it is an instance, one of the parts into which MIG divides a card.
  bool is_mig() const { return name.find(" MIG ") != std::string::npos; }
};

/// Throws Unsupported, with a remedy, where the driver or that GPU is absent. Starts nothing on the GPU.
Gpu find_gpu(int index);
/// Makes it the current GPU of this thread. Throws an Error, with a remedy, if another process keeps this one out.
void open_gpu(const Gpu& gpu, int index);
/// At least 1, or it throws as `find_gpu` does.
int count_gpus();

/// `h100`, `a100`, or the path of a description.
Gpu absent_gpu(const std::string& name);

}  // namespace tbench::cuda
