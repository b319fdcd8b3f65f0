#pragma once

#include <cstdint>
#include <string>

namespace tbench {

/// Such as 2026-01-31T09:30:00Z, from seconds since 1970. Such texts sort as their times do.
std::string utc_text(int64_t seconds);

/// The same from an ISO 8601 time with any offset, or none for UTC. Empty if `time` is no such text.
std::string as_utc(std::string time);

}  // namespace tbench
