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

TEST_CASE("f8 rounds to three bits of fraction, and saturates") {
  CHECK(round_to(DType::f8, 17) == 16);
  CHECK(round_to(DType::f8, 19) == 20);
  CHECK(round_to(DType::f8, -0x1.4p-9) == -0x1p-9);
  CHECK(round_to(DType::f8, 0x1.fp-7) == 0x1p-6);
  CHECK(round_to(DType::f8, 1e9) == 448);
  CHECK(std::isnan(round_to(DType::f8, NAN)));
}

TEST_CASE("every f16 survives unpacking and packing") {
  int changed = 0;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const float value = traits_of(DType::f16).load(&bits);
    uint16_t again = 0;
    traits_of(DType::f16).from_floats({&value, 1}, &again);
    changed += !std::isnan(value) && again != bits;
  }
  CHECK(changed == 0);
}

TEST_CASE("each dtype has its own row, and holds its ends exactly") {
  for (size_t index = 0; index < all_dtypes().size(); ++index) {
    const DTypeTraits& traits = all_dtypes()[index];
    INFO(traits.name);
    CHECK(static_cast<size_t>(dtype_named(traits.name)) == index);
    CHECK(round_to(traits.dtype, traits.lowest) == traits.lowest);
    CHECK(round_to(traits.dtype, traits.largest) == traits.largest);
  }
  CHECK(round_to(DType::i32, -2.9) == -2);
  CHECK(round_to(DType::boolean, 0.25) == 1);
}
