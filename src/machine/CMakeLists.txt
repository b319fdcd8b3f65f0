tbench_library(machine LINKS tbench_base hwloc::hwloc)
# A peak is only a peak when optimised and fused, whatever the build type.
set_source_files_properties(peak_loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast;-fno-sanitize=all"
                                                      SKIP_PRECOMPILE_HEADERS ON)
