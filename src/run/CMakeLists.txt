tbench_library(run FOLDERS command git process supervisor tensor worker
  LINKS tbench_suite tbench_check tbench_measure tbench_results tbench_cpu tbench_cuda_loader tbench_onnxruntime
        tbench_python_backend re2::re2)

# The worker again, for a Python interpreter to load. Its libraries must be the program's, and none of its symbols may
# meet a framework's.
add_library(tbench_python MODULE python/entry.cpp)
target_link_libraries(tbench_python PRIVATE tbench_run)
target_link_options(tbench_python PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/python/exports.map"
                                          LINKER:--no-undefined LINKER:--enable-new-dtags LINKER:--as-needed)
set_target_properties(tbench_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tbench")
add_dependencies(product tbench_python)

add_executable(tbench_reaper reaper/main.cpp)
target_include_directories(tbench_reaper PRIVATE ..)
# It starts before every process, so it loads no library that it does not need.
target_link_options(tbench_reaper PRIVATE LINKER:--as-needed)
set_target_properties(tbench_reaper PROPERTIES OUTPUT_NAME reaper
                                               RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tbench")
add_dependencies(product tbench_reaper)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c>=4)
endif()
if(OPEN_MPI_FOUND)
  add_library(tbench_mpi MODULE mpi/module.cpp)
  target_include_directories(tbench_mpi PRIVATE ..)
  target_compile_definitions(tbench_mpi PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(tbench_mpi PRIVATE PkgConfig::OPEN_MPI)
  set_target_properties(tbench_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tbench")
  add_dependencies(product tbench_mpi)
else()
  message(STATUS "Open MPI was not found: cases with several ranks are left out, with their tests")
endif()
set_source_files_properties(process/launcher.cpp PROPERTIES
                            COMPILE_DEFINITIONS "TBENCH_MPI_PREFIX=\"${OPEN_MPI_PREFIX}\"")
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS "TBENCH_VERSION=\"${PROJECT_VERSION}\"")
