tbench_library(cpu FOLDERS kernels lower tiled LINKS tbench_backends tbench_simd DNNL::dnnl)
tbench_hot_files(kernels/packed_math.cpp kernels/panels.cpp kernels/resample.cpp kernels/row_math.cpp
                 tiled/depthwise_math.cpp tiled/product.cpp tiled/tile_math.cpp tiled/winograd.cpp tiled/winograd_math.cpp)
# Vectors of addresses would take the registers that the sums need.
set_property(SOURCE tiled/depthwise_math.cpp tiled/tile_math.cpp tiled/winograd_math.cpp
             APPEND PROPERTY COMPILE_OPTIONS -fno-tree-vectorize)
add_subdirectory(simd)
