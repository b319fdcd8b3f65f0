tbench_tests(import NEEDS product)
