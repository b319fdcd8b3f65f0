#include "onnx/survey.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "onnx/graph_walk.hpp"

namespace tbench::onnx {
namespace {

constexpr std::string_view kRandomOps =
    "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Multinomial Bernoulli";
/// Those whose result depends on the kernel: on the order of a sum, or on an approximation.
constexpr std::string_view kInexactOps =
    "MatMul Gemm Einsum Conv ConvTranspose LSTM GRU RNN Attention MultiHeadAttention Softmax LogSoftmax Exp Log "
    "Sigmoid "
    "Tanh Erf Gelu ReduceMean ReduceL2 AveragePool GlobalAveragePool LayerNormalization BatchNormalization "
    "InstanceNormalization GroupNormalization MatMulInteger ConvInteger QLinearMatMul QLinearConv MatMulNBits";
constexpr std::string_view kDecidingOps =
    "ArgMax ArgMin Hardmax TopK NonMaxSuppression NonZero Round Floor Ceil Sign Equal Less LessOrEqual Greater "
    "GreaterOrEqual Multinomial Bernoulli";

const ::onnx::AttributeProto* attribute_named(const ::onnx::NodeProto& node, std::string_view name) {
  const auto found = std::ranges::find_if(node.attribute(), [&](const auto& one) { return one.name() == name; });
  return found == node.attribute().end() ? nullptr : &*found;
}

bool quantises(const std::string& op) {
  return op.starts_with("QLinear") || op.starts_with("DynamicQuantize") ||
         is_one_of(op, "QuantizeLinear QGemm QAttention MatMulNBits");
}

void note_precision(Survey& survey, int element_type) {
  const std::optional<DType> dtype = dtype_of(element_type);
  if (dtype && traits_of(*dtype).rounding > traits_of(survey.precision).rounding) survey.precision = *dtype;
}

class Surveyor {
 public:
  explicit Surveyor(const ModelFile& file) {
    for (const auto& path : file.files()) survey_.file_bytes += std::filesystem::file_size(path);
    const ::onnx::GraphProto& graph = file.proto().graph();
    for (const auto& input : graph.input()) note_precision(survey_, input.type().tensor_type().elem_type());
    add_weights(graph);
    for_each_node(file.proto(), [&](const ::onnx::NodeProto& node) { add(node); });
  }

  Survey take() && { return std::move(survey_); }

 private:
  void add_weights(const ::onnx::GraphProto& graph) {
    for (const auto& tensor : graph.initializer()) {
      const Shape& shape = weights_[tensor.name()] = {tensor.dims().begin(), tensor.dims().end()};
      note_precision(survey_, tensor.data_type());
      if (!shape.empty() && tensor.data_type() != ::onnx::TensorProto::INT64)
        survey_.parameters += element_count(shape);
    }
  }

  void add(const ::onnx::NodeProto& node) {
    const std::string& op = node.op_type();
    for (const auto& attribute : node.attribute()) add_weights(attribute.g());
    if (survey_.random_op.empty() && is_one_of(op, kRandomOps)) survey_.random_op = op;
    survey_.is_quantised |= quantises(op);
    const int filter = op == "QLinearConv" ? 3 : 1;
    if (op.find("Conv") != std::string::npos && filter < node.input_size() && weights_.contains(node.input(filter)))
      survey_.filter_shapes[node.name()] = weights_[node.input(filter)];

    const ::onnx::AttributeProto* to = op == "Cast" ? attribute_named(node, "to") : nullptr;
    if (to != nullptr) note_precision(survey_, static_cast<int>(to->i()));
    const bool cuts = to != nullptr && !is_float(dtype_of(static_cast<int>(to->i())).value_or(DType::f32));
    const bool reads_inexact = std::ranges::any_of(node.input(), [&](auto& name) { return inexact_.contains(name); });
    if (survey_.deciding_op.empty() && reads_inexact && (cuts || quantises(op) || is_one_of(op, kDecidingOps)))
      survey_.deciding_op = op;
    if (is_one_of(op, kInexactOps) || (reads_inexact && op != "Shape" && op != "Size"))
      inexact_.insert(node.output().begin(), node.output().end());
    inexact_.erase("");
  }

  Survey survey_;
  std::map<std::string_view, Shape> weights_;
  std::set<std::string_view> inexact_;
};

}  // namespace

Survey survey_of(const ModelFile& file) { return Surveyor(file).take(); }

std::string with_random_seeds(const ModelFile& file, uint64_t seed) {
  constexpr uint64_t kExactInAFloat = 1 << 24;
  const MappedFile mapped(file.files()[0]);
  ::onnx::ModelProto model;
  if (!model.ParseFromString(mapped.bytes())) throw Error("{} has changed while it was read", file.files()[0].string());
  for_each_node(model, [&](const ::onnx::NodeProto& node) {
    if (!is_one_of(node.op_type(), kRandomOps) || attribute_named(node, "seed") != nullptr) return;
    ::onnx::AttributeProto& attribute = *const_cast<::onnx::NodeProto&>(node).add_attribute();  // the model is ours
    attribute.set_name("seed");
    attribute.set_type(::onnx::AttributeProto::FLOAT);
    attribute.set_f(static_cast<float>(++seed % kExactInAFloat));
  });
  return model.SerializeAsString();
}

std::string hash_of(const ModelFile& file) {
  std::string hashes;
  for (const auto& path : file.files()) hashes += sha256(MappedFile(path).bytes());
  return file.files().size() == 1 ? hashes : sha256(hashes);
}

}  // namespace tbench::onnx
