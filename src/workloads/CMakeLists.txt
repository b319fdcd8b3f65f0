tbench_library(workloads LINKS tbench_graph)
