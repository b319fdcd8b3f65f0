#include "base/direction.hpp"

#include <re2/re2.h>

#include <string>

#include "base/text.hpp"

namespace tbench {

std::optional<std::string_view> better_for_unit(std::string_view unit) {
  static const std::string kTime =
      "(?:[pnuµμm]?(?:s|secs?)|(?:pico|nano|micro|milli)?seconds?|nanos|micros|millis|"
      "mins?|minutes?|h|hrs?|hours?|days?|cycles?|ticks?)";
  static const std::string kSize = "(?:(?:[kmgtp]i?)?(?:b|bytes?)|(?:kilo|mega|giga|tera)bytes?)";
  static const std::string kPer = "(?: */ *|[ _-]per[ _-])";
  static const RE2 kRemark(R"( *\(.*\)$)");
  static const RE2 kRate(".*" + kPer + kTime + "(?:(?:" + kPer + "| ).*)?|" +
                         "[fiqrstw]ps|[kmgt]?(?:bps|hz)|[kmgtp]?flops|[kmgtp]ops|k?iops|mips|rpm");
  static const RE2 kCost("(?:(?:wall|real|user|cpu|gpu|latency)[ _-])?(?:" + kTime + "|" + kSize + ")(?:" + kPer +
                         ".*)?");
  static const RE2 kShareOfTime(kTime + kPer + kTime);

  std::string text = lower_case(trimmed(unit));
  RE2::Replace(&text, kRemark, "");
  if (RE2::FullMatch(text, kShareOfTime)) return std::nullopt;
  if (RE2::FullMatch(text, kRate)) return "higher";
  if (RE2::FullMatch(text, kCost)) return "lower";
  return std::nullopt;
}

}  // namespace tbench
