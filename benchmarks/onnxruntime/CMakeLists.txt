# The peer of overhead.py.
add_executable(onnxruntime_bare_loop EXCLUDE_FROM_ALL bare_loop.cpp)
target_include_directories(onnxruntime_bare_loop SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
target_link_libraries(onnxruntime_bare_loop PRIVATE tbench_base "${ONNXRUNTIME_LIBRARY}")
