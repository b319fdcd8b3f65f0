tbench_library(capture FOLDERS onednn pytorch LINKS tbench_suite tbench_results re2::re2)
