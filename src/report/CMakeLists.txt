tbench_library(report LINKS tbench_results)
