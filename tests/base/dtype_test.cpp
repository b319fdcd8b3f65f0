#include "base/dtype.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cmath>

using namespace tbench;

TEST_CASE("half types round to the nearest, ties to even") {
  CHECK(round_to(DType::f16, 1 + 0x1p-11F) == 1);
  CHECK(round_to(DType::f16, 1 + 0x3p-11F) == 1 + 0x1p-9F);
  CHECK(round_to(DType::f16, 65519) == 65504);
  CHECK(std::isinf(round_to(DType::f16, 65520)));
  CHECK(round_to(DType::f16, -0x1.4p-24F) == -0x1p-24F);
  CHECK(round_to(DType::bf16, 257) == 256);
  CHECK(round_to(DType::bf16, 259) == 260);
  CHECK(std::isnan(round_to(DType::bf16, NAN)));
  CHECK(std::isnan(round_to(DType::f16, NAN)));
}

TEST_CASE("every f16 survives unpacking and packing") {
  int changed = 0;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const float value = f16_to_float(bits);
    uint16_t again = 0;
    pack(DType::f16, {&value, 1}, &again);
    changed += !std::isnan(value) && again != bits;
  }
  CHECK(changed == 0);
}
