tbench_library(results LINKS tbench_stats)
