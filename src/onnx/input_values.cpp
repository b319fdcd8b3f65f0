#include "onnx/input_values.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "onnx/graph_walk.hpp"

namespace tbench::onnx {
namespace {

/// Their outputs hold elements of their first input, and of `Concat`'s others.
constexpr std::string_view kMoveAll = "Identity Cast Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Concat";
constexpr std::string_view kMoveSome = "Slice Split Gather GatherElements Pad Clip Abs";

/// The tables that an input indexes.
struct Tables {
  /// Of the smallest; 1 where that is not known.
  std::optional<int64_t> rows;
  /// Whether every element is looked up as it is, so that no larger one can be valid.
  bool is_strict = true;
};

/// Who reads and who writes each tensor.
class Wiring {
 public:
  Wiring(const ModelFile& file, const std::vector<Tensor>& inputs) : file_(file) {
    const ::onnx::GraphProto& graph = file.proto().graph();
    for (const auto& value : graph.value_info()) {
      Shape& shape = shapes_[value.name()];
      for (const auto& axis : value.type().tensor_type().shape().dim()) shape.push_back(axis.dim_value());
    }
    for (const Tensor& input : inputs) shapes_[input.name] = input.shape;
    add_constants(graph);
    for_each_node(file.proto(), [&](const ::onnx::NodeProto& node) {
      for (int place = 0; place < node.input_size(); ++place) readers_.emplace(node.input(place), Use{&node, place});
      if (node.output().empty()) return;
      for (const auto& attribute : node.attribute()) {
        add_constants(attribute.g());
        if (node.op_type() == "Constant" && attribute.has_t()) add_constant(node.output(0), attribute.t());
      }
      if (!is_one_of(node.op_type(), "Identity Cast DequantizeLinear") || node.input().empty()) return;
      if (const auto known = shapes_.find(node.input(0)); known != shapes_.end())
        shapes_[node.output(0)] = known->second;
      if (const auto known = constants_.find(node.input(0)); known != constants_.end())
        constants_[node.output(0)] = known->second;
    });
  }

  Tables tables_of(const std::string& input) const {
    Tables tables;
    follow(input, [&](const Use& use, const Path& path) {
      const std::optional<int64_t> rows = rows_indexed_by(use);
      if (!rows) return;
      tables.rows = std::max<int64_t>(std::min(tables.rows.value_or(INT64_MAX), *rows - path.added), 1);
      tables.is_strict &= path.is_whole && *rows > 0;
    });
    return tables;
  }

  bool must_be_positive(const std::string& input) const {
    bool found = false;
    follow(input, [&](const Use& use, const Path& /*path*/) {
      found |=
          use.place == 0 ? is_one_of(use.node->op_type(), "Log Sqrt Reciprocal Pow") : use.node->op_type() == "Div";
    });
    return found;
  }

  /// As PyTorch's padding masks do, where other masks keep what is set.
  bool hides_where_set(const std::string& input) const {
    constexpr double kHidingScore = -1e4;
    bool found = false;
    follow(input, [&](const Use& use, const Path& /*path*/) {
      if (use.place != 0 || use.node->op_type() != "Where" || use.node->input_size() != 3) return;
      const std::optional<HostTensor> chosen = constant_called(use.node->input(1));
      found |= chosen && (*chosen)[0] <= kHidingScore;
    });
    return found;
  }

 private:
  struct Use {
    const ::onnx::NodeProto* node;
    int place;
  };
  /// How an input's elements got to a tensor.
  struct Path {
    bool is_whole = true;
    int64_t added = 0;
  };

  void add_constant(const std::string& name, const ::onnx::TensorProto& tensor) {
    constants_[name] = &tensor;
    shapes_[name] = {tensor.dims().begin(), tensor.dims().end()};
  }

  void add_constants(const ::onnx::GraphProto& graph) {
    for (const auto& tensor : graph.initializer()) add_constant(tensor.name(), tensor);
  }

  /// Nothing for an empty one.
  std::optional<HostTensor> constant_called(const std::string& name) const {
    const auto found = constants_.find(name);
    if (found == constants_.end() || !dtype_of(found->second->data_type())) return std::nullopt;
    HostTensor values = file_.values(*found->second);
    return values.elements() > 0 ? std::optional(std::move(values)) : std::nullopt;
  }

  /// Nothing unless it is a constant of integers.
  std::optional<int64_t> largest_of(const std::string& name) const {
    const std::optional<HostTensor> constant = constant_called(name);
    if (!constant || !is_integer(constant->dtype())) return std::nullopt;
    const HostTensor& values = *constant;
    double largest = 0;
    for (int64_t index = 0; index < values.elements(); ++index) largest = std::max(largest, values[index]);
    return std::min<double>(largest, INT32_MAX);
  }

  std::optional<Path> path_through(const Use& use, const Path& path) const {
    const ::onnx::NodeProto& node = *use.node;
    const std::string& op = node.op_type();
    if (is_one_of(op, kMoveAll) && (use.place == 0 || op == "Concat")) return path;
    if ((is_one_of(op, kMoveSome) && use.place == 0) || (op == "Where" && use.place > 0) || op == "Or")
      return Path{false, path.added};
    if (op != "Add" || node.input_size() != 2) return std::nullopt;
    const std::optional<int64_t> added = largest_of(node.input(1 - use.place));
    return added ? std::optional(Path{false, path.added + *added}) : std::nullopt;
  }

  /// Visits each reader of the input, and of the tensors that its elements are moved to.
  void follow(const std::string& input, const std::function<void(const Use&, const Path&)>& visit) const {
    std::vector<std::pair<std::string_view, Path>> pending{{input, {}}};
    std::set<std::string_view> seen{input};
    while (!pending.empty()) {
      const auto [name, path] = pending.back();
      pending.pop_back();
      for (auto [reader, end] = readers_.equal_range(name); reader != end; ++reader) {
        visit(reader->second, path);
        const std::optional<Path> onward = path_through(reader->second, path);
        for (const std::string& output : reader->second.node->output()) {
          if (onward && seen.insert(output).second) pending.emplace_back(output, *onward);
        }
      }
    }
  }

  /// 0 if unknown.
  int64_t size_along(const ::onnx::NodeProto& node, int place, int64_t axis) const {
    const auto found = place < node.input_size() ? shapes_.find(node.input(place)) : shapes_.end();
    if (found == shapes_.end()) return 0;
    const int64_t rank = std::ssize(found->second);
    return axis < -rank || axis >= rank ? 0 : std::max<int64_t>(found->second[(axis + rank) % rank], 0);
  }

  /// Nothing unless the use is as an index.
  std::optional<int64_t> rows_indexed_by(const Use& use) const {
    const ::onnx::NodeProto& node = *use.node;
    const std::string& op = node.op_type();
    if (use.place == 1 && is_one_of(op, "Gather GatherElements GatherBlockQuantized Scatter ScatterElements")) {
      const auto axis = std::ranges::find_if(
          node.attribute(), [](auto& one) { return one.name().ends_with("axis") && one.name() != "quantize_axis"; });
      return size_along(node, 0, axis == node.attribute().end() ? 0 : axis->i());
    }
    if (use.place == 1 && is_one_of(op, "GatherND ScatterND")) return 0;
    if (use.place == 1 && is_one_of(op, "SoftmaxCrossEntropyLoss NegativeLogLikelihoodLoss"))
      return size_along(node, 0, 1);
    if (use.place == 0 && op == "OneHot" && node.input_size() > 1) return largest_of(node.input(1)).value_or(0);
    if (use.place == 2 && op == "RoiAlign") return size_along(node, 0, 0);
    if (use.place < 2 && op.ends_with("EmbedLayerNormalization")) return size_along(node, use.place == 0 ? 2 : 4, 0);
    return std::nullopt;
  }

  const ModelFile& file_;
  std::multimap<std::string_view, Use> readers_;
  std::map<std::string, const ::onnx::TensorProto*> constants_;
  std::map<std::string, Shape> shapes_;
};

/// Whether a word of the input's name begins as one of `stems`.
bool is_called(const Tensor& input, std::initializer_list<std::string_view> stems) {
  const std::string name = lower_case(input.name);
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    for (size_t at = name.find(stem); at != std::string::npos; at = name.find(stem, at + 1)) {
      if (at == 0 || name[at - 1] < 'a' || name[at - 1] > 'z' || input.name[at] != name[at]) return true;
    }
    return false;
  });
}

/// From the first input that has an axis after its batch.
double sequence_length(const std::vector<Tensor>& inputs) {
  const auto first = std::ranges::find_if(inputs, [](const Tensor& input) { return input.shape.size() > 1; });
  if (first == inputs.end()) return 1;
  // Features stand before or after the time, so only the shorter of the two is sure to fit.
  return std::max<int64_t>(*std::min_element(first->shape.begin() + 1, first->shape.end()), 1);
}

void count_along_last_axis(Tensor& input, int64_t rows) {
  input.given = [dtype = input.dtype, shape = input.shape, rows](uint64_t /*seed*/) {
    HostTensor values(dtype, shape);
    for (int64_t index = 0; index < values.elements(); ++index) values.set(index, index % shape.back() % rows);
    return values;
  };
}

void choose_for_integers(Tensor& input, const Tables& tables, double length) {
  const DTypeTraits& traits = traits_of(input.dtype);
  if (tables.rows) {
    input.fill = {0, std::min<double>(*tables.rows - 1, traits.largest)};
    if (tables.is_strict) input.content = Content::indices;
  } else if (traits.bytes <= 2) {
    input.fill = {traits.lowest, traits.largest};  // pixels, samples or quantised numbers
  } else if (input.shape.size() == 1 && is_called(input, {"len", "seqlen"})) {
    input.fill = {length, length};
  }
  if (input.shape.size() > 1 && is_called(input, {"position", "pos_id"}))
    count_along_last_axis(input, tables.rows && tables.is_strict ? *tables.rows : INT64_MAX);
}

}  // namespace

void choose_valid_values(const ModelFile& file, std::vector<Tensor>& inputs) {
  const Wiring wiring(file, inputs);
  const double length = sequence_length(inputs);
  for (Tensor& input : inputs) {
    input.fill = {1, 1};  // valid as a mask, a count, a factor and a flag
    if (input.dtype == DType::boolean || is_called(input, {"mask"})) {
      if (wiring.hides_where_set(input.name)) input.fill = {0, 0};
    } else if (is_integer(input.dtype)) {
      choose_for_integers(input, wiring.tables_of(input.name), length);
    } else if (input.shape.size() > 1 || !is_called(input, {"scale", "speed", "temperature", "rate"})) {
      input.fill = wiring.must_be_positive(input.name) ? Range{0.5, 1.5} : Range{-1, 1};
    }
  }
}

}  // namespace tbench::onnx
