#pragma once

#include <functional>
#include <string_view>

#include "onnx/model_file.hpp"

namespace onnx {
class NodeProto;
}

namespace tbench::onnx {

/// In the file's order: the main graph's nodes, each followed by those of its subgraphs, and then the functions'.
void for_each_node(const ::onnx::ModelProto& model, const std::function<void(const ::onnx::NodeProto&)>& visit);

/// Whether `op` is one of `names`, which spaces separate.
bool is_one_of(std::string_view op, std::string_view names);

}  // namespace tbench::onnx
