tbench_tests(cli NEEDS product tbench_test_kernels)

add_library(faulty_rank MODULE faulty_rank.c)
target_include_directories(faulty_rank PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(faulty_rank PRIVATE TBENCH_WITHOUT_DLPACK_H)
add_dependencies(cli_tests faulty_rank)
