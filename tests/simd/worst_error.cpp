#include "simd/worst_error.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/cpu/simd/targets.hpp"

namespace tbench::test {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> limits;
  std::string previous;
  for (const char* limit : {"sse41", "avx2", "avx512"}) {
    simd::limit_isa(limit);
    if (simd::current_isa() != previous) limits.emplace_back(limit);
    previous = simd::current_isa();
  }
  simd::limit_isa("");
  return limits;
}

double ulp_distance(float value, double exact) {
  if (std::isnan(value) || std::isnan(exact)) return std::isnan(value) == std::isnan(exact) ? 0 : INFINITY;
  if (std::signbit(value) != std::signbit(exact)) return INFINITY;
  if (value == exact) return 0;
  if (exact == 0 || (std::isinf(exact) && !std::isinf(value))) return INFINITY;
  // Infinity counts as the float after the largest.
  const double found = std::min<double>(std::fabs(value), 0x1p128);
  const double wanted = std::min(std::fabs(exact), 0x1p128);
  const auto binade = std::bit_cast<double>(std::bit_cast<uint64_t>(wanted) & 0x7ff0000000000000);
  return std::fabs(found - wanted) / (std::clamp(binade, 0x1p-126, 0x1p127) * 0x1p-23);
}

std::vector<float> results_of(Supplier supplier, Function function, std::span<const float> a,
                              std::span<const float> b) {
  const Argument second = info_of(function).arity == 2 ? Argument::input(1) : Argument::number(0);
  const Program program{2, {{function, Argument::input(0), second}}, {0}};
  std::vector<float> results(a.size());
  const void* inputs[] = {a.data(), b.data()};
  void* outputs[] = {results.data()};
  supplier({program, {DType::f32, DType::f32}, {DType::f32}, std::ssize(a)}).run(inputs, outputs);
  return results;
}

ErrorMeter::ErrorMeter(Function function, std::vector<float> a, std::vector<float> b)
    : function_(function), a_(std::move(a)), b_(std::move(b)), exact_(a_.size()) {
  b_.resize(a_.size());
  std::ranges::transform(a_, b_, exact_.begin(),
                         [&](double x, double y) { return info_of(function).reference(x, y, 0); });
}

void ErrorMeter::measure(Supplier supplier, WorstError& worst) const {
  const std::vector<float> results = results_of(supplier, function_, a_, b_);
  for (size_t i = 0; i < results.size(); ++i) {
    const double ulp = ulp_distance(results[i], exact_[i]);
    if (ulp > worst.ulp) worst = {ulp, a_[i], b_[i]};
  }
}

std::vector<float> bit_patterns(uint32_t first, uint32_t stride, size_t count) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = std::bit_cast<float>(static_cast<uint32_t>(first + i * stride));
  return values;
}

}  // namespace tbench::test
