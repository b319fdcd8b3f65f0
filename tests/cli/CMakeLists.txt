tbench_tests(cli LINKS tbench_check tbench_workloads NEEDS product tbench_test_kernels)
