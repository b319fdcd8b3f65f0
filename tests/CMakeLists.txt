include(Catch)

# Tests spend their time in the product, so they are compiled for a short build.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(tbench_test_support STATIC ${support_sources})
target_include_directories(tbench_test_support PUBLIC .)
target_link_libraries(tbench_test_support PUBLIC tbench_workloads Catch2::Catch2WithMain)
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS
  "TBENCH_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";TBENCH_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
target_precompile_headers(tbench_test_support PRIVATE
  <algorithm> <cmath> <filesystem> <fstream> <functional> <map> <fmt/format.h> <nlohmann/json.hpp>
  <catch2/catch_approx.hpp> <catch2/catch_test_macros.hpp> <catch2/generators/catch_generators_all.hpp>
  <catch2/matchers/catch_matchers_all.hpp>)

# tbench_tests(NAME [LINKS target...] [NEEDS target...])
# Makes the program NAME_tests from the .cpp files of this folder. NEEDS are what it runs or loads.
function(tbench_tests name)
  cmake_parse_arguments(arg "" "" "LINKS;NEEDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE tbench_test_support ${arg_LINKS})
  tbench_compile_as_library(${name}_tests)
  target_precompile_headers(${name}_tests REUSE_FROM tbench_test_support)
  if(arg_NEEDS)
    add_dependencies(${name}_tests ${arg_NEEDS})
  endif()
  if(TBENCH_SANITIZE)
    # Catch2 knows no other way to put a program before a test.
    set_target_properties(${name}_tests PROPERTIES
                          CROSSCOMPILING_EMULATOR "${PROJECT_SOURCE_DIR}/tests/support/sanitized.sh")
  endif()
  catch_discover_tests(${name}_tests TEST_PREFIX "${name}: " DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

tbench_add_subfolders()
