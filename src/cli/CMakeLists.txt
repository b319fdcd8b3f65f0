tbench_library(cli FOLDERS commands options LINKS tbench_run tbench_report tbench_capture CLI11::CLI11)

add_executable(tbench main.cpp)
target_link_libraries(tbench PRIVATE tbench_cli)
tbench_compile_as_library(tbench)
target_precompile_headers(tbench REUSE_FROM tbench_precompiled)
# RUNPATH yields to LD_LIBRARY_PATH, so that a case's `env` can choose another build of a library. RPATH would not.
target_link_options(tbench PRIVATE LINKER:--enable-new-dtags)
# Every case starts the program anew, and RE2 names dozens of libraries that it does not use.
target_link_options(tbench PRIVATE LINKER:--as-needed)
set_target_properties(tbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(product tbench)
