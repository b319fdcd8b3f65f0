tbench_library(simd LINKS tbench_graph hwy::hwy sleef::sleef)
tbench_hot_files(elementwise.cpp integers.cpp libm_loops.cpp repeat.cpp vector_loops.cpp)

# The instruction sets of all code that uses Highway. Each one more adds a third to the time that it takes to compile.
target_compile_definitions(tbench_simd PUBLIC
  "HWY_DISABLED_TARGETS=~(HWY_SSE2|HWY_AVX2|HWY_AVX3|HWY_NEON_WITHOUT_AES|HWY_EMU128|HWY_SCALAR)")

set_property(SOURCE libm_loops.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-tree-vectorize)
# The error bounds hold for the roundings as written.
set_property(SOURCE vector_loops.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
