#include "run/supervisor/at_once.hpp"

#include <exception>
#include <thread>
#include <vector>

namespace tbench {

void at_once(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  const auto attempt = [&](size_t number) {
    try {
      work(number);
    } catch (...) {
      failures[number] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t number = 1; number < count; ++number) threads.emplace_back(attempt, number);
    if (count > 0) attempt(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace tbench
