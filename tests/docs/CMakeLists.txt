tbench_tests(docs LINKS tbench_cli NEEDS product)
