file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(simulated_gpu SHARED ${sources})
target_link_libraries(simulated_gpu PRIVATE tbench_base)
set_target_properties(simulated_gpu PROPERTIES UNITY_BUILD OFF) # each file is a library with helpers of its own
target_compile_options(simulated_gpu PRIVATE -O1 $<TARGET_PROPERTY:tbench_cuda_objects,INTERFACE_COMPILE_OPTIONS>)
target_precompile_headers(simulated_gpu PRIVATE <algorithm> <cmath> <functional> <map> <string> <vector>)
target_compile_definitions(simulated_gpu PRIVATE "HOST_COMPILER=\"${CMAKE_CXX_COMPILER}\""
  "DEVICE_CODE_HEADER=\"${CMAKE_CURRENT_SOURCE_DIR}/device_code.hpp\"" "SIMULATOR_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")

# The module opens these by name. Each is empty, and leads to the simulator.
add_library(simulated_libraries INTERFACE)
target_link_options(simulated_libraries INTERFACE LINKER:--no-as-needed)
target_link_libraries(simulated_libraries INTERFACE simulated_gpu)
foreach(library cuda.1 nccl.2 nvidia-ml.1)
  cmake_path(GET library STEM name)
  string(REGEX MATCH "[0-9]+$" version ${library})
  add_library(simulated_${name} SHARED "${PROJECT_BINARY_DIR}/precompiled.cpp")
  target_link_options(simulated_${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(simulated_${name} PRIVATE simulated_gpu)
  set_target_properties(simulated_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
  target_link_libraries(simulated_libraries INTERFACE simulated_${name})
endforeach()

# The module again, on the simulator, for tests that run it from a copy of the program.
add_library(simulated_module MODULE)
target_link_libraries(simulated_module PRIVATE tbench_cuda_objects simulated_libraries)

# A module that cannot find a library of its own.
add_library(stranded_module MODULE "${PROJECT_BINARY_DIR}/precompiled.cpp")
target_link_options(stranded_module PRIVATE LINKER:--no-as-needed)
target_link_libraries(stranded_module PRIVATE simulated_gpu)
set_target_properties(stranded_module PROPERTIES SKIP_BUILD_RPATH ON)
