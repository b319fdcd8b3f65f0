tbench_library(measure FOLDERS noise LINKS tbench_stats tbench_machine)
