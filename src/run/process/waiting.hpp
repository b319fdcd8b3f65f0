#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>

namespace tbench {

using Seconds = std::chrono::duration<double>;
using Moment = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

inline Moment now() { return std::chrono::steady_clock::now(); }

/// Such as 2026-01-31T09:30:00Z.
std::string utc_now();

/// The first of `descriptors` that has data or was closed by its writer; nothing at the deadline.
std::optional<int> wait_for_any(std::initializer_list<int> descriptors, Moment deadline);

}  // namespace tbench
