#include "check/end_to_end.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>

#include "base/npy.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

HostTensor wave(double scale = 1, DType dtype = DType::f32, int64_t elements = 100'000) {
  HostTensor values(dtype, {elements});
  for (int64_t index = 0; index < elements; ++index) values.set(index, scale * std::sin(index));
  return values;
}

CheckOutcome held_to(const HostTensor& values, const HostTensor& expected, std::string doubt = "") {
  return check_outputs({{"y", values}},
                       {"other", {{"y", expected}}, usual_tolerance(values.dtype()), std::move(doubt)});
}

TEST_CASE("whole outputs may differ by rounding, and by no more") {
  CHECK_FALSE(held_to(wave(1 + 5e-5), wave()).failure);
  CHECK_FALSE(held_to(wave(1, DType::bf16), wave()).failure);
  CHECK_THAT(held_to(wave(1 + 2e-4), wave()).failure.value(), ContainsSubstring("0.0002 of its norm"));
  CHECK_THAT(held_to(wave(1, DType::f32, 5), wave()).failure.value(), ContainsSubstring("has the shape 5"));
  CHECK(check_outputs({}, {"other", {{"y", wave()}}}).failure);
}

TEST_CASE("one wrong element among many is found") {
  for (const double wrong : {0.0, double{NAN}, double{INFINITY}}) {
    HostTensor values = wave(1, DType::bf16);
    values.set(99'998, wrong);
    CHECK_THAT(held_to(values, wave()).failure.value(), ContainsSubstring("y[99998]"));
  }
  HostTensor counts = wave(1e6, DType::i64);
  counts.set(7, counts[7] + 1);
  CHECK_THAT(held_to(counts, wave(1e6, DType::i64)).failure.value(), ContainsSubstring("1 of 100000 elements"));
}

TEST_CASE("a difference that is in doubt is neither a fault nor a pass") {
  const CheckOutcome outcome = held_to(wave(2), wave(), "ties may fall either way");
  CHECK_FALSE(outcome.failure);
  CHECK_FALSE(outcome.conclusive);
  CHECK_THAT(outcome.warnings.at(0), ContainsSubstring("ties may fall either way"));
  for (const double nothing : {0.0, double{NAN}})
    CHECK(held_to(wave(nothing), wave(), "ties may fall either way").failure);
}

TEST_CASE("a floor excuses the rounding of small outputs, and never vouches for one that is far off") {
  const auto above_floor = [](const HostTensor& values, const HostTensor& expected) {
    return check_outputs({{"y", values}}, {"other", {{"y", expected}}, 1e-4, "", {1e-7}});
  };
  const CheckOutcome rounded = above_floor(wave(1.01e-6), wave(1e-6));
  CHECK((!rounded.failure && rounded.conclusive));
  const CheckOutcome doubled = above_floor(wave(2e-9), wave(1e-9));
  CHECK((!doubled.failure && !doubled.conclusive));
  CHECK_THAT(doubled.warnings.at(0), ContainsSubstring("so near 0"));
  CHECK(above_floor(wave(2e-6), wave(1e-6)).failure);
}

TEST_CASE("a tolerance of the user's also holds for integers") {
  HostTensor codes = wave(100, DType::i8);
  codes.set(7, codes[7] + 1);
  const Expectation expectation{"other", {{"y", wave(100, DType::i8)}}, 1e-4};
  CHECK(check_outputs({{"y", codes}}, expectation).failure);
  CHECK_FALSE(check_outputs({{"y", codes}}, expectation, 0.01).failure);
}

TEST_CASE("types that tbench lacks become the nearest") {
  const double real = 0.5;
  const int8_t small[] = {-3, 4};
  const uint32_t large = 4'000'000'000;
  CHECK(tensor_of_npy_type("f8", {}, &real).shape() == Shape{1});
  CHECK(tensor_of_npy_type("f8", {}, &real)[0] == 0.5);
  CHECK(tensor_of_npy_type("i1", {2}, small)[0] == -3);
  CHECK(tensor_of_npy_type("u4", {1}, &large)[0] == 4e9);
  CHECK_THROWS(tensor_of_npy_type("c8", {1}, &real));
}

}  // namespace
}  // namespace tbench::test
