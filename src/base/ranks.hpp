#pragma once

#include <cstddef>
#include <span>

namespace tbench {

/// The processes of one MPI job. Every rank must make the same calls in the same order.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Among the ranks of this host; it picks the GPU.
  virtual int local_rank() const = 0;

  /// Element-wise sums over all ranks. `sums` may be `values` itself.
  virtual void sum(std::span<const float> values, std::span<float> sums) = 0;
  /// `all` receives every rank's `mine`, in rank order.
  virtual void gather(std::span<const std::byte> mine, std::span<std::byte> all) = 0;
};

}  // namespace tbench
