tbench_library(cpu FOLDERS kernels lower LINKS tbench_backends tbench_simd DNNL::dnnl)
tbench_hot_files(kernels/packed_math.cpp kernels/panels.cpp kernels/resample.cpp kernels/row_math.cpp)
add_subdirectory(simd)
