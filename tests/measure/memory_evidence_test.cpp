#include "measure/noise/memory_evidence.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

using namespace tbench;

namespace {

/// Of a kernel whose pass takes `share` of its time, while the memory's pace swings by `swing` either way.
MemoryResponse response_of(double share, double slope, double swing) {
  std::vector<Slice> slices;
  for (int index = 0; index < 200; ++index) {
    const double pace = std::exp(swing * std::sin(index / 9.0));
    const double pass = 1e-3 * share * pace;
    slices.push_back({.seconds = 1e-3 * std::pow(pace, slope) * (1 + 0.02 * std::sin(index * 2.4)),
                      .memory = MemoryPasses{pass, pass}});
  }
  return memory_response(slices).value();
}

}  // namespace

TEST_CASE("a kernel's response to the memory is what was seen, also where it is steeper than the pass's") {
  const double slope = GENERATE(0.5, 0.8, 1.0, 1.4);
  const MemoryResponse response = response_of(0.75, slope, 0.15);
  CHECK(std::abs(response.slope - slope) < 0.12);
  CHECK(response.error < 0.2);
}

TEST_CASE("on steady memory the response is a guess, whose error says so") {
  const MemoryResponse response = response_of(0.75, 1.4, 0);
  CHECK(std::abs(response.slope - 1.4) < 2 * response.error);
}

TEST_CASE("a kernel that spends little time on memory is not excused by it") {
  CHECK(response_of(0.02, 1, 0.15).slope < 0.1);
}
