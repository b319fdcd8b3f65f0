tbench_library(machine LINKS tbench_base hwloc::hwloc)
