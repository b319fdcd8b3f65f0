tbench_library(user_kernel LINKS tbench_backends dlpack::dlpack)
