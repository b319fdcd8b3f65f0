tbench_library(check LINKS tbench_graph)
