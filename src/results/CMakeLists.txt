tbench_library(results FOLDERS history other_tools LINKS tbench_stats)
target_link_libraries(tbench_results PRIVATE re2::re2)
tbench_hot_files(parse_results.cpp history/skim.cpp)
