#include "onnx/graph_walk.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <ranges>

namespace tbench::onnx {
namespace {

void walk_node(const ::onnx::NodeProto& node, const std::function<void(const ::onnx::NodeProto&)>& visit) {
  visit(node);
  for (const auto& attribute : node.attribute()) {
    for (const auto& inner : attribute.g().node()) walk_node(inner, visit);
  }
}

}  // namespace

void for_each_node(const ::onnx::ModelProto& model, const std::function<void(const ::onnx::NodeProto&)>& visit) {
  for (const auto& node : model.graph().node()) walk_node(node, visit);
  for (const auto& function : model.functions()) {
    for (const auto& node : function.node()) walk_node(node, visit);
  }
}

bool is_one_of(std::string_view op, std::string_view names) {
  return std::ranges::any_of(std::views::split(names, ' '),
                             [&](auto name) { return std::string_view(name.begin(), name.end()) == op; });
}

}  // namespace tbench::onnx
