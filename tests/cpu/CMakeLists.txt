tbench_tests(cpu LINKS tbench_cpu tbench_check tbench_workloads)
