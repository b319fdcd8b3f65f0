#pragma once

// Untimed work on the OpenMP team, such as the check's.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace tbench {

/// Below about this many simple operations, waking the team costs more than it saves.
constexpr double kWorthSharing = 1e5;

/// The threads that `in_parallel` has here: 1 within its own work.
int team_size();
/// From 0.
int team_member();

/// Cuts 0 to `count` into one range for each thread, and calls `work(first, end)` with each. `cost` is that of all of
/// it, in simple operations. Rethrows the exception of the first range that has one.
void in_parallel(int64_t count, double cost, const std::function<void(int64_t first, int64_t end)>& work);

void copy_in_parallel(void* to, const void* from, int64_t bytes);

/// A copy of one value for each thread of the team, made when that thread first asks.
template <class T>
class PerThread {
 public:
  explicit PerThread(T model) : model_(std::move(model)), copies_(team_size()) {}

  T& mine() {
    std::unique_ptr<T>& copy = copies_.at(team_member());
    if (!copy) copy = std::make_unique<T>(model_);
    return *copy;
  }

 private:
  T model_;
  std::vector<std::unique_ptr<T>> copies_;
};

/// Not initialised, so that the threads that fill it also take its page faults. Large ones ask for huge pages.
std::shared_ptr<std::byte[]> untouched_bytes(int64_t bytes);

template <class T>
std::shared_ptr<T[]> untouched_array(int64_t count) {
  return std::reinterpret_pointer_cast<T[]>(untouched_bytes(count * sizeof(T)));
}

}  // namespace tbench
