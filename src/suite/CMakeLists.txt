tbench_library(suite FOLDERS yaml values keys expand LINKS tbench_workloads yaml-cpp::yaml-cpp re2::re2)

# The program finds the shipped suites in a build folder as it does in an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/tbench")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/configs" "${PROJECT_BINARY_DIR}/share/tbench/suites" SYMBOLIC)
