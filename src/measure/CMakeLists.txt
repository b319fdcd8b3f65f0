tbench_library(measure LINKS tbench_stats tbench_machine)
