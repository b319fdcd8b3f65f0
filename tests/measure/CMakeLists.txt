tbench_tests(measure LINKS tbench_measure tbench_results)
