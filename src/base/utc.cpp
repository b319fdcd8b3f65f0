#include "base/utc.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>

namespace tbench {

std::string utc_text(int64_t seconds) {
  const std::time_t time = seconds;
  std::tm parts{};
  if (gmtime_r(&time, &parts) == nullptr) return "";
  char text[32];
  return {text, std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::string as_utc(std::string time) {
  std::ranges::replace(time, ' ', 'T');
  std::tm parts{}, zone{};
  const char* rest = strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return "";
  rest += std::strspn(rest, ".0123456789");
  if (*rest != '\0' && strptime(rest, "%z", &zone) == nullptr) return "";
  return utc_text(timegm(&parts) - zone.tm_gmtoff);
}

}  // namespace tbench
