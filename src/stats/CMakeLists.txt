tbench_library(stats LINKS tbench_base)
