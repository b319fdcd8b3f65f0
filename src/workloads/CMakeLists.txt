tbench_library(workloads FOLDERS import LINKS tbench_onnx)
