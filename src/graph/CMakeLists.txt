tbench_library(graph FOLDERS ops reference LINKS tbench_base)
tbench_reference_files(reference/attention.cpp reference/contraction.cpp reference/elementwise.cpp reference/norms.cpp
                       reference/packed_products.cpp reference/product.cpp reference/sum.cpp)
