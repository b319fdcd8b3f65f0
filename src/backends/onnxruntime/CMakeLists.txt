# The library is loaded by the cases that need it, so only its header is compiled in.
tbench_library(onnxruntime LINKS tbench_backends tbench_onnx)
target_include_directories(tbench_onnxruntime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS "TBENCH_ONNXRUNTIME=\"${ONNXRUNTIME_LIBRARY}\"")
