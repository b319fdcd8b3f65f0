#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <span>
#include <string>

#include "run/tensor/tensor_case.hpp"
#include "suite/loading.hpp"

namespace tbench::test {
namespace {

/// A job of one rank, which notes each meeting as `m` and each sum as `s`.
struct NotingRanks final : Ranks {
  std::string calls;

  int rank() const override { return 0; }
  int size() const override { return 1; }
  int local_rank() const override { return 0; }
  void sum(std::span<const float> values, std::span<float> sums) override {
    calls += 's';
    if (values.data() != sums.data()) std::ranges::copy(values, sums.begin());
  }
  void gather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    calls += 'm';
    std::ranges::copy(mine, all.begin());
  }
};

TEST_CASE("ranks meet again after each piece of untimed work") {
  const auto calls_with = [](const std::string& cache) {
    NotingRanks ranks;
    const Case sums = case_from("{op: allreduce, shape: 1000, ranks: 2, cache: " + cache + "}");
    TensorCase one(sums.params, {.ranks = &ranks});
    REQUIRE_FALSE(one.prepare());
    ranks.calls.clear();
    one.runnable().run(3);
    return ranks.calls;
  };
  CHECK(calls_with("warm") == "msss");
  CHECK(calls_with("cold") == "msmsms");
}

}  // namespace
}  // namespace tbench::test
