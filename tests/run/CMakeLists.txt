tbench_tests(run LINKS tbench_run)
