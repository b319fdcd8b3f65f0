#include "support/real_data.hpp"

#include <cmath>
#include <functional>
#include <map>

#include "graph/geometry.hpp"

namespace tbench::test {

HostTensor real_data(std::string_view kind, const Tensor& input, HostTensor seeded, Random& random) {
  const auto one_in = [&](int64_t count) { return random.below(count) == 0; };
  const int64_t size = seeded.elements();
  if (!is_float(input.dtype)) {
    const double past_floats = std::min(traits_of(input.dtype).largest, 0x1p28);
    for (int64_t i = 0; kind != "noise" && i < size; ++i) {
      if (kind == "flat") seeded.set(i, seeded[0]);
      if (input.content == Content::labels && one_in(4)) seeded.set(i, kIgnoredLabel);
      if (input.content == Content::numbers && kind == "offset") seeded.set(i, past_floats - std::fabs(seeded[i]));
    }
    return seeded;
  }
  const float level = seeded[0];
  const float tiny = std::pow(10.0, -4 - 40 * random.fraction());
  const float spread = 20 + 200 * random.fraction();
  const int64_t odd_one = random.below(size);
  const auto is_odd = [&](int64_t i) { return i == odd_one || one_in(200); };
  const std::map<std::string_view, std::function<float(int64_t)>> kinds{
      {"noise", [&](int64_t i) { return seeded[i]; }},
      {"flat", [&](int64_t) { return level; }},
      {"white", [&](int64_t) { return 255; }},
      {"pixels", [&](int64_t) { return random.below(256); }},
      {"logits", [&](int64_t i) { return seeded[i] * spread; }},
      {"equal rows", [&](int64_t i) { return seeded[i % input.shape.back()]; }},
      {"two levels", [&](int64_t i) { return i < size / 2 ? level : -level; }},
      {"offset", [&](int64_t i) { return spread + seeded[i] / 16; }},
      {"sparse", [&](int64_t i) { return one_in(20) ? seeded[i] : 0; }},
      {"tiny", [&](int64_t i) { return seeded[i] * tiny; }},
      {"masked", [&](int64_t i) { return one_in(2) ? seeded[i] : -INFINITY; }},
      {"NaN", [&](int64_t i) { return is_odd(i) ? NAN : seeded[i]; }},
      {"infinity", [&](int64_t i) { return is_odd(i) ? std::copysign(INFINITY, seeded[i]) : seeded[i]; }}};
  const auto& value_at = kinds.at(kind);
  HostTensor values(input.dtype, input.shape);
  for (int64_t i = 0; i < size; ++i) values.set(i, value_at(i));
  return values;
}

}  // namespace tbench::test
