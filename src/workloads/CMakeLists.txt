tbench_library(workloads FOLDERS import language LINKS tbench_onnx)
tbench_reference_files(weight_rows.cpp)
