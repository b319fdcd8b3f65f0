tbench_library(onnx LINKS tbench_graph ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
