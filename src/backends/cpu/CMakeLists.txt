tbench_library(cpu FOLDERS lower LINKS tbench_backends tbench_simd DNNL::dnnl)
add_subdirectory(simd)
