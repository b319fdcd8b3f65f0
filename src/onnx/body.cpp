#include "onnx/body.hpp"

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"

namespace tbench::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::FunctionProto;
using ::onnx::NodeProto;
using NodeList = google::protobuf::RepeatedPtrField<NodeProto>;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// 0 where the standard's ops are not imported.
int standard_opset(const auto& model_or_function) {
  for (const auto& import : model_or_function.opset_import()) {
    if (is_standard(import.domain())) return static_cast<int>(std::clamp<int64_t>(import.version(), 0, INT32_MAX));
  }
  return 0;
}

/// PyTorch's newer exporter lists a node's modules beside it, as in `['', 'layer1', 'layer1.0', 'relu_2']`.
std::string name_of_node(const NodeProto& node) {
  for (const auto& entry : node.metadata_props()) {
    if (entry.key() != "pkg.torch.onnx.name_scopes") continue;
    std::vector<std::string> pieces;
    for (const auto& piece : std::views::split(entry.value(), '\'')) pieces.emplace_back(piece.begin(), piece.end());
    if (pieces.size() >= 5) return dotted_name(pieces[pieces.size() - 4] + "/" + node.name());
  }
  return dotted_name(node.name());
}

/// Reads the messages below one `owner`.
struct BodyReader {
  std::shared_ptr<const ModelFile> file;
  std::shared_ptr<const void> owner;
  int opset;

  StoredTensor stored(const ::onnx::TensorProto& tensor) const {
    return {tensor.name(), tensor.data_type(), Shape(tensor.dims().begin(), tensor.dims().end()),
            [*this, &tensor] { return file->values(tensor); }};
  }

  Attribute attribute(const AttributeProto& proto) const {
    switch (proto.type()) {
      case AttributeProto::INT:
        return proto.i();
      case AttributeProto::FLOAT:
        return double{proto.f()};
      case AttributeProto::STRING:
        return proto.s();
      case AttributeProto::INTS:
        return Shape(proto.ints().begin(), proto.ints().end());
      case AttributeProto::FLOATS:
        return std::vector<double>(proto.floats().begin(), proto.floats().end());
      case AttributeProto::TENSOR:
        return proto.has_t() ? Attribute(stored(proto.t())) : Attribute();
      case AttributeProto::GRAPH:
        return std::make_shared<const Body>(body(proto.g()));
      default:
        return {};
    }
  }

  std::vector<Operation> operations(const NodeList& nodes) const {
    std::vector<Operation> all;
    for (const NodeProto& node : nodes) {
      Operation& operation =
          all.emplace_back(name_of_node(node),
                           is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type(), opset);
      operation.inputs.assign(node.input().begin(), node.input().end());
      operation.outputs.assign(node.output().begin(), node.output().end());
      for (const AttributeProto& proto : node.attribute()) operation.attributes[proto.name()] = attribute(proto);
      operation.proto = {owner, &node};
    }
    return all;
  }

  Body body(const ::onnx::GraphProto& graph) const {
    Body read{.operations = operations(graph.node())};
    for (const auto& input : graph.input()) {
      const auto& type = input.type().tensor_type();
      read.inputs.push_back({input.name(), type.elem_type(), type.has_shape() && type.shape().dim().empty()});
    }
    for (const auto& tensor : graph.initializer()) read.initializers.push_back(stored(tensor));
    for (const auto& output : graph.output()) read.outputs.push_back(output.name());
    return read;
  }
};

const FunctionProto* own_function(const ModelFile& file, const NodeProto& node) {
  const auto& functions = file.proto().functions();
  const auto found = std::ranges::find_if(functions, [&](const FunctionProto& function) {
    return function.name() == node.op_type() && function.domain() == node.domain() &&
           function.overload() == node.overload();
  });
  return found == functions.end() ? nullptr : &*found;
}

const ::onnx::OpSchema* defining_schema(const Operation& operation) {
  if (!is_standard(operation.proto->domain())) return nullptr;
  const ::onnx::OpSchema* schema = ::onnx::OpSchemaRegistry::Schema(operation.type, operation.opset);
  return schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction()) ? schema : nullptr;
}

::onnx::TypeProto type_proto(const std::optional<OperandType>& operand) {
  ::onnx::TypeProto type;
  if (!operand) return type;
  for (int element = 0; element < ::onnx::TensorProto::DataType_ARRAYSIZE; ++element) {
    if (dtype_of(element) == operand->dtype) type.mutable_tensor_type()->set_elem_type(element);
  }
  auto& shape = *type.mutable_tensor_type()->mutable_shape();
  for (const int64_t size : operand->shape) shape.add_dim()->set_dim_value(size);
  return type;
}

FunctionProto standard_function(const Operation& operation, const std::vector<std::optional<OperandType>>& inputs) try {
  const ::onnx::OpSchema& schema = *defining_schema(operation);
  schema.Verify(*operation.proto);
  FunctionProto function;
  std::vector<::onnx::TypeProto> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), type_proto);
  if (const FunctionProto* fixed = schema.GetFunction(operation.opset)) {
    function = *fixed;
  } else if (!schema.BuildContextDependentFunction(::onnx::FunctionBodyBuildContextImpl(*operation.proto, types),
                                                   function, operation.opset)) {
    throw UsageError("the standard does not define it for these inputs");
  }
  for (const auto& [name, attribute] : schema.attributes()) {
    if (attribute.default_value.has_type()) *function.add_attribute_proto() = attribute.default_value;
  }
  return function;
} catch (const std::exception& error) {
  throw UsageError("{}", error.what());
}

/// Replaces each reference to an attribute of the function by its value, or drops it where there is none.
void bind_attributes(NodeList& nodes, const std::map<std::string, AttributeProto>& given) {
  for (NodeProto& node : nodes) {
    google::protobuf::RepeatedPtrField<AttributeProto> written;
    written.Swap(node.mutable_attribute());
    for (AttributeProto& attribute : written) {
      if (attribute.has_g()) bind_attributes(*attribute.mutable_g()->mutable_node(), given);
      const std::string& reference = attribute.ref_attr_name();
      if (!reference.empty() && !given.contains(reference)) continue;
      AttributeProto& bound = *node.add_attribute() = reference.empty() ? attribute : given.at(reference);
      bound.set_name(attribute.name());
    }
  }
}

}  // namespace

Body main_body(const std::shared_ptr<const ModelFile>& file) {
  const int opset = standard_opset(file->proto());
  const int newest = ::onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
  if (opset > newest) throw UsageError("its opset is {}, and the newest that tbench knows is {}", opset, newest);
  return BodyReader{file, file, opset}.body(file->proto().graph());
}

bool has_definition(const ModelFile& file, const Operation& operation) {
  return own_function(file, *operation.proto) != nullptr || defining_schema(operation) != nullptr;
}

Body definition_of(const std::shared_ptr<const ModelFile>& file, const Operation& operation,
                   const std::vector<std::optional<OperandType>>& inputs) {
  const FunctionProto* own = own_function(*file, *operation.proto);
  const auto function = std::make_shared<FunctionProto>(own != nullptr ? *own : standard_function(operation, inputs));
  std::map<std::string, AttributeProto> given;
  for (const auto* attributes : {&function->attribute_proto(), &operation.proto->attribute()}) {
    for (const AttributeProto& attribute : *attributes) given[attribute.name()] = attribute;
  }
  bind_attributes(*function->mutable_node(), given);
  const int opset = standard_opset(*function);
  Body body{.operations = BodyReader{file, function, opset > 0 ? opset : operation.opset}.operations(function->node()),
            .outputs{function->output().begin(), function->output().end()}};
  for (const std::string& input : function->input()) body.inputs.push_back({input});
  return body;
}

std::string dotted_name(std::string_view name) {
  std::string dotted;
  std::string_view last;
  for (const auto& piece : std::views::split(name, '/')) {
    const std::string_view module(piece.begin(), piece.end());
    if (module.empty()) continue;
    // A member of a list of modules repeats the list's name.
    const bool repeats = !last.empty() && module.starts_with(last) && module.substr(last.size()).starts_with('.');
    if (!repeats && !dotted.empty()) dotted += '.';
    dotted += module.substr(repeats ? last.size() : 0);
    last = module;
  }
  return dotted;
}

}  // namespace tbench::onnx
