tbench_tests(base)
