tbench_library(backends LINKS tbench_graph tbench_machine)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(user)
