tbench_tests(cli NEEDS product)
