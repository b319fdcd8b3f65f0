tbench_library(graph FOLDERS ops LINKS tbench_base)
tbench_hot_files(sum.cpp)
