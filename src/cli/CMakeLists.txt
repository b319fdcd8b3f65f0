tbench_library(cli LINKS tbench_run tbench_report CLI11::CLI11)
