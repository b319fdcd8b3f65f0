# The peers of gate.py. Google Benchmark is needed by nothing else, so a build without it only lacks that peer.
add_executable(gate_bare_matmul EXCLUDE_FROM_ALL bare_matmul.cpp)
target_link_libraries(gate_bare_matmul PRIVATE tbench_stats DNNL::dnnl)

find_package(benchmark QUIET CONFIG)
if(benchmark_FOUND)
  add_executable(gate_google_benchmark EXCLUDE_FROM_ALL google_benchmark.cpp)
  target_link_libraries(gate_google_benchmark PRIVATE tbench_run benchmark::benchmark)
endif()
