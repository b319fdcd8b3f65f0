if(TARGET tbench_cuda)
  add_executable(check_scale EXCLUDE_FROM_ALL main.cpp)
  target_link_libraries(check_scale PRIVATE tbench_check tbench_workloads tbench_cuda_loader)
  # Beside the program, since it finds the CUDA module the same way.
  set_target_properties(check_scale PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  add_dependencies(check_scale tbench_cuda)
endif()
