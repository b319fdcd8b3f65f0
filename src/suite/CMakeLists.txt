tbench_library(suite LINKS tbench_workloads yaml-cpp::yaml-cpp)
