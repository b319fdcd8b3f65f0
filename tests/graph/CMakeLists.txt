tbench_tests(graph LINKS tbench_workloads tbench_check)
