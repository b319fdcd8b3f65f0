# What all code is compiled with. OpenMP is here because a precompiled header must match its users' flags.
add_library(tbench_common INTERFACE)
target_include_directories(tbench_common INTERFACE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(tbench_common INTERFACE fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# Parsing these headers is most of the time that a small file takes to compile.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/precompiled.cpp" CONTENT "")
add_library(tbench_precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
target_link_libraries(tbench_precompiled PRIVATE tbench_common)
target_precompile_headers(tbench_precompiled PRIVATE
  <algorithm> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <memory> <optional> <ranges> <set> <span>
  <string> <vector> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)

# tbench_library(NAME [FOLDERS subfolder...] [LINKS target...])
# Makes tbench_NAME from the .cpp files of this folder.
function(tbench_library name)
  cmake_parse_arguments(arg "" "" "FOLDERS;LINKS" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(tbench_${name} STATIC ${sources})
  target_link_libraries(tbench_${name} PUBLIC tbench_common ${arg_LINKS})
  target_precompile_headers(tbench_${name} REUSE_FROM tbench_precompiled)
endfunction()

# tbench_hot_files(FILE...) is for the files whose speed matters.
function(tbench_hot_files)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>
                                                 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# tbench_reference_files(FILE...) is for the hot files of the check. Their loops have roots and choices in them, which
# are only vectorised where errno and floating-point traps don't matter.
function(tbench_reference_files)
  tbench_hot_files(${ARGN})
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -fno-math-errno -fno-trapping-math -ffp-contract=fast)
endfunction()

# Lets a program use the precompiled headers, which were made with -fPIC and not -fPIE.
function(tbench_compile_as_library target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
endfunction()

# Adds each folder below this one that has a CMakeLists.txt.
function(tbench_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
