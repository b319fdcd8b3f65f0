tbench_tests(capture LINKS tbench_capture NEEDS product)
