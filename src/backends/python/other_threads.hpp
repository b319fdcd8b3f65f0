#pragma once

#include <sched.h>

#include <array>

namespace tbench::python {

/// Keeps the threads that a framework starts by itself, such as OpenBLAS's and XLA's, on the CPUs of the case. With one
/// thread those change, whenever the timing loop moves to a quieter CPU.
class OtherThreads {
 public:
  /// Cheap unless the calling thread's CPUs have changed.
  void follow_this_one();

 private:
  using Mask = std::array<cpu_set_t, 8>;
  Mask followed_{};
};

}  // namespace tbench::python
