tbench_library(base)
