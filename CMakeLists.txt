cmake_minimum_required(VERSION 3.25)
project(tbench VERSION 1.0.0 LANGUAGES C CXX)

option(TBENCH_TESTS "Build the tests and benchmarks" ON)
option(TBENCH_SANITIZE "Build with ASan, UBSan and the assertions of the standard library" OFF)
# A third of the time for a first build. Its price: file-local names must differ within a folder.
option(CMAKE_UNITY_BUILD "Compile a folder's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  # Kernels ask for -O3 themselves; elsewhere it only lengthens the first build.
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "Flags of a release build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers -Wno-sign-compare
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
if(TBENCH_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Everything that a user runs: the program, and the modules that it loads.
add_custom_target(product)

foreach(folder base stats graph onnx workloads machine measure backends check suite results report capture run cli)
  add_subdirectory(src/${folder})
endforeach()

if(TBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()

include(cmake/install.cmake)
