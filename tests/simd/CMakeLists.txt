tbench_tests(simd LINKS tbench_simd)
# It compares millions of values.
set_source_files_properties(worst_error.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
