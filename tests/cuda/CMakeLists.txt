if(NOT TARGET tbench_cuda)
  set(name "cuda: planning and host execution are left out, since the CUDA module was not built")
  add_test(NAME "${name}" COMMAND "${CMAKE_COMMAND}" -E echo skipped)
  set_tests_properties("${name}" PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

add_subdirectory(simulator)
tbench_tests(cuda LINKS tbench_cuda_objects simulated_libraries tbench_check tbench_workloads
                  NEEDS product simulated_module stranded_module tbench_test_kernels)
