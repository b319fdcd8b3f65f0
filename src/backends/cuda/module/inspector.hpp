#pragma once

#include <array>
#include <memory>

#include "backends/cuda/nvidia/device.hpp"
#include "base/host_tensor.hpp"

namespace tbench::cuda {

/// Reads tensors for the check. The GPU does what would take the host long: reordering, and fingerprints.
class Inspector {
 public:
  /// Adds kernels of its own, so make it before the device's kernels are compiled.
  explicit Inspector(Device& device);

  /// `largest_bytes` is the size of the largest tensor.
  void allocate(int64_t largest_bytes);

  /// `first` is the address of the view's first element.
  HostTensor fetch(const View& view, void* first);
  /// Equal to the host's fingerprint of what `fetch` gives.
  size_t fingerprint(const View& view, void* first);

 private:
  struct Inspection;
  /// One launch of a few threads, and one that fills the GPU.
  using Launches = std::array<std::unique_ptr<Call>, 2>;

  Launches launches_of(const std::string& label, const std::string& body, bool copies);
  void launch(const Launches& launches, const Inspection& inspection, void* first);

  Device& device_;
  Launches copying_, summing_;
  /// A tensor comes to the host in pieces of this size, through `staged_` if it must be reordered, and `pinned_`.
  int64_t piece_bytes_ = 0;
  DeviceMemory inspection_, staged_;
  PinnedMemory pinned_;
};

}  // namespace tbench::cuda
