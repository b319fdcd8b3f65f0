#pragma once

#include <cstddef>
#include <functional>

namespace tbench {

/// Calls `work` with each number below `count`, each in a thread of its own, and then throws what any call threw.
void at_once(size_t count, const std::function<void(size_t)>& work);

}  // namespace tbench
