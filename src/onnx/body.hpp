#pragma once

// A model's nodes as plain structs, for code that needs none of ONNX's headers.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "onnx/model_file.hpp"

namespace onnx {
class NodeProto;
}  // namespace onnx

namespace tbench::onnx {

struct Body;

/// ONNX's number for float64. Constants of that type are taken as `f32`.
constexpr int kFloat64 = 11;

struct StoredTensor {
  std::string name;
  int element_type;
  Shape shape;  ///< empty for a scalar
  std::function<HostTensor()> values;
};

/// The first stands for a kind that no op of tbench's has.
using Attribute = std::variant<std::monostate, int64_t, double, std::string, Shape, std::vector<double>, StoredTensor,
                               std::shared_ptr<const Body>>;

struct Operation {
  /// With dots between the modules that hold it, as in `layer1.0.conv1.Conv`. It may be empty, or used twice.
  std::string name;
  /// With its domain in front, unless that is the standard's.
  std::string type;
  int opset;
  /// An empty name is one that is left out.
  std::vector<std::string> inputs, outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  std::shared_ptr<const ::onnx::NodeProto> proto;
};

struct Port {
  std::string name;
  int element_type = 0;
  bool is_scalar = false;
};

/// A graph, a branch of an `If`, or a function.
struct Body {
  std::vector<Port> inputs;
  std::vector<StoredTensor> initializers;
  std::vector<Operation> operations;
  std::vector<std::string> outputs;
};

/// Throws a UsageError if the model's opset is newer than ONNX's library knows.
Body main_body(const std::shared_ptr<const ModelFile>& file);

/// Whether the file or the standard defines an operation in terms of others.
bool has_definition(const ModelFile& file, const Operation& operation);

struct OperandType {
  DType dtype;
  Shape shape;
};
/// That definition, for these inputs and with the operation's attributes put in. Throws a UsageError if there is none.
Body definition_of(const std::shared_ptr<const ModelFile>& file, const Operation& operation,
                   const std::vector<std::optional<OperandType>>& inputs);

/// A name as PyTorch's older exporter writes it, `/layer1/layer1.0/Conv`, in the form of `Operation::name`.
std::string dotted_name(std::string_view name);

}  // namespace tbench::onnx
