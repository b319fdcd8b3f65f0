#include "base/direction.hpp"

#include <catch2/catch_test_macros.hpp>

TEST_CASE("a time or a size is better lower, a rate higher, and the rest is unknown") {
  const auto check = [](std::string_view better, std::initializer_list<std::string_view> units) {
    for (const std::string_view unit : units) {
      CAPTURE(unit);
      CHECK(tbench::better_for_unit(unit).value_or("unknown") == better);
    }
  };
  check("lower", {"ms", "µs", "s", "Seconds", "min", "ms/token", "s/it", "ns per op", "ms (p99)", "cycles/byte", "MB",
                  "GiB", "B/op"});
  check("higher", {"images/sec", "it/s", "GB/s", "tokens/s/GPU", "samples per second", "items_per_second", "fps", "QPS",
                   "TFLOPS", "Gbps"});
  check("unknown", {"", "%", "score", "loss", "tokens", "W", "ms/s", "hours of audio"});
}
