tbench_library(cuda_loader LINKS tbench_backends)

option(TBENCH_CUDA "Build the CUDA module if the CUDA Toolkit and cuDNN 9 are found" ON)
if(NOT TBENCH_CUDA OR "$ENV{TBENCH_CUDA}" STREQUAL "OFF")
  return()
endif()
include(toolkit.cmake)
if(toolkit_lacks)
  message(STATUS "The CUDA module is left out, with its tests: ${toolkit_lacks}")
  return()
endif()
include(frontend.cmake)

# The device code that all generated kernels share is part of the module, as text.
set(prelude "")
foreach(file kernels/elements.cuh kernels/inspection.cuh kernels/integers.cuh kernels/pooling.cuh
             kernels/decoding.cuh)
  file(READ ${file} text)
  string(APPEND prelude "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
configure_file(kernels/prelude.cpp.in prelude.cpp @ONLY)

# Not yet linked with NVIDIA's libraries, so that the tests can put a simulation in their place.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp lower/*.cpp module/*.cpp nvidia/*.cpp)
add_library(tbench_cuda_objects OBJECT ${sources} "${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp")
target_link_libraries(tbench_cuda_objects PUBLIC tbench_backends tbench_cuda_loader tbench_user_kernel)
target_compile_options(tbench_cuda_objects PUBLIC ${toolkit_headers})
# This code runs ahead of the GPU, and optimising it would double the time that it takes to compile.
target_compile_options(tbench_cuda_objects PRIVATE -O0)
target_precompile_headers(tbench_cuda_objects PRIVATE <algorithm> <filesystem> <functional> <map> <memory> <optional>
                          <span> <fmt/ranges.h> <cublasLt.h> <cudnn.h>)
set_source_files_properties(nvidia/cudnn_graph.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "-isystem${TBENCH_CUDNN_FRONTEND}/include")

add_library(tbench_cuda MODULE)
target_link_libraries(tbench_cuda PRIVATE tbench_cuda_objects ${toolkit_libraries} rt)
target_link_options(tbench_cuda PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module/exports.map"
                                        LINKER:--no-undefined LINKER:--enable-new-dtags)
set_target_properties(tbench_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tbench")
add_dependencies(product tbench_cuda)
