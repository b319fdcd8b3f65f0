tbench_library(graph FOLDERS ops LINKS tbench_base)
