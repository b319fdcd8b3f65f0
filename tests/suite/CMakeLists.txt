tbench_tests(suite LINKS tbench_suite)
