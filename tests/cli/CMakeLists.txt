tbench_tests(cli NEEDS product tbench_test_kernels)

add_library(faulty_rank MODULE faulty_rank.c)
target_include_directories(faulty_rank PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(faulty_rank PRIVATE TBENCH_WITHOUT_DLPACK_H)
add_dependencies(cli_tests faulty_rank)

add_library(faulty_runtime MODULE faulty_runtime.c)
target_include_directories(faulty_runtime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
target_compile_definitions(faulty_runtime PRIVATE "REAL_RUNTIME=\"${ONNXRUNTIME_LIBRARY}\"")
target_link_libraries(faulty_runtime PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(cli_tests faulty_runtime)
