#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/nvidia/call.hpp"
#include "base/ranks.hpp"

namespace tbench::cuda {

/// This rank's end of an NCCL job. NCCL is loaded only by a case that sums over ranks. It must outlive its calls.
class Communicator {
 public:
  Communicator() = default;
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  /// Sums each dense tensor of a bucket over the ranks, in one launch.
  std::unique_ptr<Call> plan(const std::vector<View>& values, const std::vector<View>& sums);
  /// All ranks call it, with their GPU already set; null is a job of one. Does nothing if no call was planned.
  void connect(Ranks* ranks);
  /// Waits on the host until all ranks are here. Does nothing if no call was planned.
  void meet();
  /// Throws if a link or another rank has failed, since waiting for the stream would then never end.
  void check_health() const;
  /// Ends the kernels that wait for other ranks, without which no memory could be freed. Destroy the CUDA graphs that
  /// hold a sum first: NCCL waits for that.
  void abort();

 private:
  class Allreduce;

  bool needed_ = false;
  Ranks* ranks_ = nullptr;
  void* handle_ = nullptr;
};

/// Such as "2.28.9"; empty where NCCL is absent.
std::string nccl_version();

}  // namespace tbench::cuda
