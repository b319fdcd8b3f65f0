tbench_tests(run LINKS tbench_run)

if(TBENCH_SANITIZE)
  add_library(unsound_kernels MODULE unsound_kernels.c)
  target_include_directories(unsound_kernels PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(unsound_kernels PRIVATE TBENCH_WITHOUT_DLPACK_H)
  add_dependencies(run_tests unsound_kernels product)
endif()
