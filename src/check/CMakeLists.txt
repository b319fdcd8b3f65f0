tbench_library(check LINKS tbench_backends)
