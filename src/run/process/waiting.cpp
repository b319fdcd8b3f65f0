#include "run/process/waiting.hpp"

#include <poll.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <vector>

#include "base/utc.hpp"

namespace tbench {

std::string utc_now() { return utc_text(std::time(nullptr)); }

std::optional<int> wait_for_any(std::initializer_list<int> descriptors, Moment deadline) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  do {
    const double milliseconds = std::clamp(std::ceil((deadline - now()).count() * 1e3), 0.0, 1e9);
    poll(watched.data(), watched.size(), static_cast<int>(milliseconds));
    for (const pollfd& one : watched) {
      if (one.revents != 0) return one.fd;
    }
  } while (now() < deadline);
  return std::nullopt;
}

}  // namespace tbench
