tbench_tests(machine LINKS tbench_measure)
