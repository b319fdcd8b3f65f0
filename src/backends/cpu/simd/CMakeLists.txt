tbench_library(simd HOT LINKS tbench_graph hwy::hwy)
