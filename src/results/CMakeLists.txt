tbench_library(results LINKS tbench_stats)
tbench_hot_files(json_document.cpp)
