tbench_library(python_backend LINKS tbench_user_kernel)

# So that a build folder looks like an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/tbench")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/tbench/python" SYMBOLIC)
