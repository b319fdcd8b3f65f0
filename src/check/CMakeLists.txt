tbench_library(check LINKS tbench_backends)
tbench_reference_files(comparison.cpp fingerprint.cpp interpreter.cpp)
