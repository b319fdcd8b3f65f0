tbench_tests(report LINKS tbench_report)
