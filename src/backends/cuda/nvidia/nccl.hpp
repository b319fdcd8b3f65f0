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
  /// Throws if a link or another rank has failed, since waiting for the stream would then never end.
  void check_health();

 private:
  class Allreduce;

  bool needed_ = false;
  void* handle_ = nullptr;
};

/// Such as "2.28.9"; empty where NCCL is absent.
std::string nccl_version();

}  // namespace tbench::cuda
