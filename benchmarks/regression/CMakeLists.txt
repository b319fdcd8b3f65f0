# One kernel, built as it is and with 8% more work.
foreach(extra 0 8)
  add_library(regression_kernel_${extra} MODULE kernel.c)
  target_include_directories(regression_kernel_${extra} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(regression_kernel_${extra} PRIVATE EXTRA_PERCENT=${extra})
  target_compile_options(regression_kernel_${extra} PRIVATE -O3)
endforeach()
