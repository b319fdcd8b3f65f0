# Users' kernels, right and wrong. A test names tbench_test_kernels in NEEDS and includes "kernels/test_kernels.hpp".
add_library(tbench_test_kernels MODULE kernels.c)
target_include_directories(tbench_test_kernels PRIVATE "${PROJECT_SOURCE_DIR}/include")
# As on a machine without DLPack, so that every test also proves the header's own declarations.
target_compile_definitions(tbench_test_kernels PRIVATE TBENCH_WITHOUT_DLPACK_H)
target_compile_options(tbench_test_kernels PRIVATE -O2 -Wno-unused-parameter)
target_link_libraries(tbench_test_kernels PRIVATE -Wl,--no-as-needed m)

# The worked example, which the tests run as its suite says.
add_library(tbench_example_kernels MODULE ../../examples/relu.c ../../examples/linear.c)
target_include_directories(tbench_example_kernels PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_options(tbench_example_kernels PRIVATE -O3)
add_dependencies(tbench_test_kernels tbench_example_kernels)

# Kernels of version 1: as their author built them then, and as built again with this release's header.
add_library(tbench_version_1_kept MODULE version-1/kernels.c)
target_include_directories(tbench_version_1_kept PRIVATE version-1/include)
target_compile_definitions(tbench_version_1_kept PRIVATE TBENCH_WITHOUT_DLPACK_H)
add_library(tbench_version_1_rebuilt MODULE version-1/kernels.c)
target_include_directories(tbench_version_1_rebuilt PRIVATE "${PROJECT_SOURCE_DIR}/include")
foreach(library tbench_version_1_kept tbench_version_1_rebuilt)
  target_compile_options(${library} PRIVATE -Wno-unused-parameter)
  target_link_libraries(${library} PRIVATE m)
  add_dependencies(tbench_test_kernels ${library})
endforeach()
