tbench_library(stats LINKS tbench_base)
target_link_libraries(tbench_stats PRIVATE boost::math)
