tbench_library(base)
target_link_libraries(tbench_base PRIVATE re2::re2 simdutf::simdutf OpenSSL::Crypto)
tbench_hot_files(dtype.cpp)
