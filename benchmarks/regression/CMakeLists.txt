add_library(regression_kernels MODULE kernel.c)
target_include_directories(regression_kernels PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_options(regression_kernels PRIVATE -O3)
