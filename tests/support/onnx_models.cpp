#include "support/onnx_models.hpp"

#include <onnx/defs/parser.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "graph/graph.hpp"
#include "onnx/model_file.hpp"

namespace tbench::test {
namespace {

::onnx::TensorProto weight_for(const ::onnx::ValueInfoProto& input) {
  const auto& type = input.type().tensor_type();
  Tensor tensor{input.name(), {}, onnx::dtype_of(type.elem_type()).value()};
  if (!is_float(tensor.dtype)) tensor.fill = {std::max(traits_of(tensor.dtype).lowest, -100.0), 100};
  ::onnx::TensorProto weight;
  weight.set_name(input.name());
  weight.set_data_type(type.elem_type());
  for (const auto& axis : type.shape().dim()) weight.add_dims(tensor.shape.emplace_back(axis.dim_value()));
  const HostTensor values = seeded_values(tensor, 0);
  weight.set_raw_data(std::string(reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size()));
  return weight;
}

void move_to_file(::onnx::TensorProto& weight, const std::string& name, std::string& file) {
  const std::pair<const char*, std::string> entries[] = {{"location", name},
                                                         {"offset", std::to_string(file.size())},
                                                         {"length", std::to_string(weight.raw_data().size())}};
  for (const auto& [key, value] : entries) {
    auto& entry = *weight.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  file += weight.raw_data();
  weight.clear_raw_data();
  weight.set_data_location(::onnx::TensorProto::EXTERNAL);
}

}  // namespace

std::filesystem::path write_onnx(const std::filesystem::path& path, std::string_view text, OnnxSettings settings) {
  const std::string header = fmt::format(R"(<ir_version: 8, opset_import: ["": {}]>)", settings.opset);
  const std::string whole = (trimmed(text).starts_with('<') ? "" : header) + std::string(text);
  ::onnx::ModelProto model;
  if (const auto status = ::onnx::OnnxParser::Parse(model, whole.c_str()); !status.IsOK())
    throw Error("{}", status.ErrorMessage());

  ::onnx::GraphProto& graph = *model.mutable_graph();
  const std::string data_name = path.filename().string() + ".data";
  std::string data;
  const auto inputs = std::exchange(*graph.mutable_input(), {});
  for (const ::onnx::ValueInfoProto& input : inputs) {
    if (!input.name().starts_with("w_")) {
      *graph.add_input() = input;
      continue;
    }
    ::onnx::TensorProto& weight = *graph.add_initializer() = weight_for(input);
    if (settings.external_data) move_to_file(weight, data_name, data);
  }
  if (settings.external_data) write_file(path.parent_path() / data_name, data);
  write_file(path, model.SerializeAsString());
  return path;
}

}  // namespace tbench::test
