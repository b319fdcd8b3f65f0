# Finds every required package, and names all that are missing in one error.
set(missing "")

macro(tbench_require package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    string(REPLACE ";" " " wanted "${package};${ARGN}")
    string(REGEX REPLACE " (CONFIG|COMPONENTS.*)" "" wanted "${wanted}")
    list(APPEND missing "${wanted}")
  endif()
endmacro()

tbench_require(OpenMP COMPONENTS CXX)
tbench_require(dnnl 3.9 CONFIG)
tbench_require(hwy 1.2 CONFIG)
tbench_require(sleef CONFIG)
tbench_require(yaml-cpp 0.8 CONFIG)
tbench_require(nlohmann_json 3.12 CONFIG)
tbench_require(CLI11 2 CONFIG)
tbench_require(fmt 10 CONFIG)
tbench_require(re2 CONFIG)
tbench_require(dlpack CONFIG)
tbench_require(simdutf CONFIG)
tbench_require(ONNX 1.22 CONFIG)
tbench_require(OpenSSL 3 COMPONENTS Crypto)
if(TBENCH_TESTS)
  tbench_require(Catch2 3 CONFIG)
endif()

# hwloc ships no CMake package.
find_path(HWLOC_INCLUDE_DIR hwloc.h)
find_library(HWLOC_LIBRARY hwloc)
if(NOT HWLOC_INCLUDE_DIR OR NOT HWLOC_LIBRARY)
  list(APPEND missing "hwloc 2")
endif()

# conda-forge's headers of Boost come without Boost's CMake package.
find_path(BOOST_INCLUDE_DIR boost/math/distributions/students_t.hpp)
if(NOT BOOST_INCLUDE_DIR)
  list(APPEND missing "the headers of Boost.Math")
endif()

# ONNX Runtime is loaded at run time, and not every build of it has a CMake package.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime)
if(NOT ONNXRUNTIME_INCLUDE_DIR OR NOT ONNXRUNTIME_LIBRARY)
  list(APPEND missing "ONNX Runtime 1.23")
endif()

if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR "Missing or too old: ${missing}. environment.yml lists versions that are known to work.")
endif()

add_library(hwloc::hwloc UNKNOWN IMPORTED)
set_target_properties(hwloc::hwloc PROPERTIES IMPORTED_LOCATION "${HWLOC_LIBRARY}"
                                              INTERFACE_INCLUDE_DIRECTORIES "${HWLOC_INCLUDE_DIR}")
add_library(boost::math INTERFACE IMPORTED)
target_include_directories(boost::math INTERFACE "${BOOST_INCLUDE_DIR}")
