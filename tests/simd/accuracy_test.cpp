// TBENCH_ULP_STRIDE=N takes every Nth float of a moderate magnitude, and prints each function's worst error.
#include <omp.h>

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cfloat>
#include <cmath>
#include <map>
#include <numbers>

#include "backends/cpu/simd/targets.hpp"
#include "simd/worst_error.hpp"

using namespace tbench;
using namespace tbench::test;

namespace {

constexpr double kBound = 4;

uint32_t stride() {
  const char* chosen = std::getenv("TBENCH_ULP_STRIDE");
  return chosen != nullptr ? std::stoul(chosen) : 127;
}

void add_with_neighbours(std::vector<float>& values, float centre, int reach) {
  for (const float value : bit_patterns(std::bit_cast<uint32_t>(centre) - reach, 1, 2 * reach + 1)) {
    values.insert(values.end(), {value, -value});
  }
}

/// Where a function changes its method, overflows, or runs out of normal numbers.
std::vector<float> edges() {
  std::vector<float> values;
  for (const float edge :
       {0.0F,       FLT_MIN,    FLT_MAX,    INFINITY, 0x1p-24F, 0.34657359F, 0.41421356F, 0.5F,    0.70710678F,
        1.0F,       2.0F,       3.0F,       4.0F,     9.1F,     10.0F,       12.9F,       87.0F,   87.336544F,
        88.722839F, 89.415985F, 103.97208F, 0x1p15F,  0x1p23F,  0x1p24F,     0x1p31F,     0x1p125F}) {
    add_with_neighbours(values, edge, 3);
  }
  return values;
}

/// Nearly all bits cancel when these are reduced.
std::vector<float> quarter_turns() {
  std::vector<float> values;
  for (int turns = 1; turns < 25000; ++turns) add_with_neighbours(values, turns * std::numbers::pi / 2, 1);
  return values;
}

/// The worst error of one function on each instruction set.
class Survey {
 public:
  explicit Survey(const FunctionInfo& info) : info_(info) {
    omp_set_num_threads(1);
    for (const std::string& isa : instruction_sets()) worst_[isa] = {};
  }

  void add(std::vector<float> a, std::vector<float> b = {}) {
    const ErrorMeter meter(info_.function, std::move(a), std::move(b));
    for (auto& [isa, worst] : worst_) {
      simd::limit_isa(isa);
      meter.measure(simd::vector_kernel, worst);
    }
  }

  void check() const {
    for (const auto& [isa, worst] : worst_) {
      simd::limit_isa(isa);
      const auto line =
          fmt::format("{:10} {:6} {:.2f} ULP at {}, {}", info_.name, simd::current_isa(), worst.ulp, worst.a, worst.b);
      if (std::getenv("TBENCH_ULP_STRIDE") != nullptr) fmt::print("{}\n", line);
      INFO(line);
      CHECK(worst.ulp <= kBound);
    }
  }

 private:
  const FunctionInfo& info_;
  std::map<std::string, WorstError> worst_;
};

void add_bit_range(Survey& survey, uint64_t first, uint64_t end, uint64_t step) {
  constexpr uint64_t kBatch = 1 << 16;
  for (; first < end; first += kBatch * step)
    survey.add(bit_patterns(first, step, std::min(kBatch, (end - first) / step + 1)));
}

std::vector<float> evenly(Range range, size_t count, double phase) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = std::lerp(range.low, range.high, std::fmod(i * phase, 1));
  return values;
}

}  // namespace

TEST_CASE("the measure of error sees what it must") {
  CHECK(ulp_distance(1 + 0x5p-23F, 1) == 5);
  CHECK(ulp_distance(0x3p-149F, 0x1p-149) == 2);
  CHECK(ulp_distance(INFINITY, 1e39) == 0);
  CHECK(ulp_distance(0, 1e-60) < 1e-10);
  for (const auto& [value, exact] :
       {std::pair{NAN, 1.0F}, {1, NAN}, {0.0F, -0.0F}, {FLT_MAX, INFINITY}, {0x1p-149F, 0}}) {
    CHECK(ulp_distance(value, exact) == INFINITY);
  }
}

TEST_CASE("functions of one argument are within 4 ULP over all floats") {
  for (const FunctionInfo& info : all_functions()) {
    if (info.arity != 1 || !info.expansion.empty()) continue;
    Survey survey(info);
    survey.add(edges());
    if (info.name == "sin" || info.name == "cos" || info.name == "tan") survey.add(quarter_turns());
    add_bit_range(survey, 0, uint64_t{1} << 32, 64 * uint64_t{stride()} + 1);
    // Errors peak at moderate magnitudes, which are a small share of all floats.
    for (const float sign : {1.0F, -1.0F}) {
      add_bit_range(survey, std::bit_cast<uint32_t>(sign / 64), std::bit_cast<uint32_t>(sign * 128), stride());
    }
    survey.check();
  }
}

TEST_CASE("functions of two arguments are within 4 ULP") {
  std::vector<float> left;
  std::vector<float> right;
  const std::vector<float> corners = edges();
  for (const float a : corners) {
    left.insert(left.end(), corners.size(), a);
    right.insert(right.end(), corners.begin(), corners.end());
  }
  constexpr size_t kCount = 200'000;
  for (const FunctionInfo& info : all_functions()) {
    if (info.arity != 2 || !info.expansion.empty()) continue;
    Survey survey(info);
    survey.add(left, right);
    survey.add(bit_patterns(0, 2654435761, kCount), bit_patterns(0, 2246822519, kCount));
    survey.add(evenly(info.domain[0], kCount, std::numbers::phi), evenly(info.domain[1], kCount, std::numbers::sqrt2));
    survey.add(evenly({0.5, 2}, kCount, std::numbers::phi), evenly({-400, 400}, kCount, std::numbers::sqrt2));
    survey.check();
  }
}

// Otherwise acos(cos(x)) or sqrt(1 - tanh(x)) would be NaN.
TEST_CASE("no rounding takes a function out of its range, and each is exact at zero") {
  using enum Function;
  const std::map<Function, Range> ranges{{sin, {-1, 1}}, {cos, {-1, 1}},    {tanh, {-1, 1}},      {erf, {-1, 1}},
                                         {erfc, {0, 2}}, {sigmoid, {0, 1}}, {cosh, {1, INFINITY}}};
  std::vector<float> inputs = bit_patterns(0, 20011, 214'000);
  for (const float peak : {0.0F, 1.5707964F, 3.1415927F}) {
    std::ranges::copy(evenly({peak - 0.001, peak + 0.001}, 20'000, std::numbers::phi), std::back_inserter(inputs));
  }
  std::erase_if(inputs, [](float x) { return !std::isfinite(x); });
  for (const std::string& isa : instruction_sets()) {
    simd::limit_isa(isa);
    for (const auto& [function, range] : ranges) {
      const std::vector<float> results = results_of(simd::vector_kernel, function, inputs, inputs);
      CAPTURE(isa, info_of(function).name);
      CHECK(std::ranges::min(results) >= range.low);
      CHECK(std::ranges::max(results) <= range.high);
      CHECK(results[0] == info_of(function).reference(0, 0, 0));
    }
  }
}

TEST_CASE("the libm kernels compute the same functions") {
  for (const FunctionInfo& info : all_functions()) {
    if (info.arity == 3 || !info.expansion.empty()) continue;  // the backend's tests have those
    WorstError worst;
    ErrorMeter(info.function, evenly(info.domain[0], 1001, std::numbers::phi),
               evenly(info.domain[1], 1001, std::numbers::sqrt2))
        .measure(simd::libm_kernel, worst);
    ErrorMeter(info.function, {NAN, INFINITY, -INFINITY, 0.0F, -0.0F, 1}, {1, 2, 3, 4, 5, NAN})
        .measure(simd::libm_kernel, worst);
    CAPTURE(info.name, worst.a, worst.b);
    // The plain formula of gelu rounds an argument that erfc then squares.
    CHECK(worst.ulp <= (info.function == Function::gelu ? 16 : kBound));
  }
}
