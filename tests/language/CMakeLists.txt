tbench_tests(language LINKS tbench_cpu tbench_check NEEDS product)
