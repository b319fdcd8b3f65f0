#include "onnx/inputs.hpp"

#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "onnx/input_values.hpp"

namespace tbench::onnx {
namespace {

/// An input or output as the file declares it.
struct Declared {
  struct Axis {
    std::optional<int64_t> size;
    std::string symbol;
  };

  std::string name;
  int element_type = 0;
  bool has_rank = false;
  std::vector<Axis> axes;
};

/// An axis without a name is called as in `x.2`.
Declared declaration_of(const ::onnx::ValueInfoProto& value) {
  const auto& type = value.type().tensor_type();
  Declared declared{value.name(), type.elem_type(), type.has_shape()};
  for (const auto& axis : type.shape().dim()) {
    if (axis.has_dim_value() && axis.dim_value() >= 0) {
      declared.axes.push_back({axis.dim_value()});
      continue;
    }
    const bool is_named = !axis.dim_param().empty() && axis.dim_param() != "?" && axis.dim_param() != "None";
    declared.axes.push_back(
        {std::nullopt, is_named ? axis.dim_param() : fmt::format("{}.{}", value.name(), declared.axes.size())});
  }
  return declared;
}

/// Older files list their weights as inputs too.
std::vector<Declared> declared_inputs(const ::onnx::GraphProto& graph) {
  std::set<std::string_view> weights;
  for (const auto& tensor : graph.initializer()) weights.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) weights.insert(sparse.values().name());
  std::vector<Declared> inputs;
  for (const auto& input : graph.input()) {
    if (weights.contains(input.name())) continue;
    if (!input.type().has_tensor_type())
      throw KeyError("model", "its input '{}' is no tensor, and tbench can only make tensors", input.name());
    inputs.push_back(declaration_of(input));
  }
  return inputs;
}

DType dtype_for(const Declared& input, DType float_dtype) {
  using ::onnx::TensorProto;
  if (input.element_type == TensorProto::FLOAT || input.element_type == TensorProto::DOUBLE) return float_dtype;
  if (input.element_type == TensorProto::UINT64) return DType::i64;
  if (const std::optional<DType> dtype = dtype_of(input.element_type)) return *dtype;
  throw KeyError("model", "its input '{}' is {}, which tbench cannot make", input.name, type_name(input.element_type));
}

std::string flag_for(const std::string& symbol, const Declared& input) {
  const bool is_channels = input.axes.size() >= 4 && input.axes[1].symbol == symbol;
  const std::string setting = fmt::format("dims.{}={}", symbol, is_channels ? 3 : (input.axes.size() >= 4 ? 224 : 128));
  const bool is_plain = std::ranges::all_of(symbol, [](char c) { return is_word_character(c) || c == '.'; });
  return is_plain ? "--set " + setting : fmt::format("--set '{}'", setting);
}

/// The value of each symbolic size: from `dims`, `batch` and `data`, in this order.
class SymbolicSizes {
 public:
  SymbolicSizes(std::vector<Declared>& inputs, const SizeChoices& choices) : inputs_(inputs), sizes_(choices.dims) {
    refuse_unknown_names(choices);
    if (choices.batch) set_batch(*choices.batch);
    for (Declared& input : inputs) {
      if (const auto given = choices.data.find(input.name); given != choices.data.end()) take(input, given->second);
    }
    for (const Declared& input : inputs) {
      if (has_open_batch(input)) sizes_.emplace(input.axes[0].symbol, 1);
    }
    refuse_open_sizes();
  }

  /// A scalar's is {1}.
  std::optional<Shape> shape_of(const Declared& value) const {
    Shape shape;
    for (const Declared::Axis& axis : value.axes) {
      const std::optional<int64_t> size = axis.size ? axis.size : size_of_symbol(axis.symbol);
      if (!size) return std::nullopt;
      shape.push_back(*size);
    }
    if (!value.has_rank) return std::nullopt;
    return shape.empty() ? Shape{1} : shape;
  }

  static bool has_open_batch(const Declared& input) { return !input.axes.empty() && !input.axes[0].size; }

 private:
  /// Exporters also write sums, such as `past_length + 1`.
  std::optional<int64_t> size_of_symbol(const std::string& symbol) const {
    if (const auto found = sizes_.find(symbol); found != sizes_.end()) return found->second;
    int64_t sum = 0;
    for (const auto piece : std::views::split(symbol, '+')) {
      const std::string term(trimmed({piece.begin(), piece.end()}));
      int64_t size = -1;
      if (std::from_chars(term.data(), term.data() + term.size(), size).ptr != term.data() + term.size()) size = -1;
      if (const auto found = sizes_.find(term); found != sizes_.end()) size = found->second;
      if (size < 0 || __builtin_add_overflow(sum, size, &sum)) return std::nullopt;
    }
    return sum;
  }

  void refuse_unknown_names(const SizeChoices& choices) const {
    std::set<std::string_view> symbols;
    std::vector<std::string_view> names;
    for (const Declared& input : inputs_) {
      names.emplace_back(input.name);
      for (const Declared::Axis& axis : input.axes) symbols.insert(axis.symbol);
    }
    symbols.erase("");
    for (const auto& [name, size] : choices.dims) {
      if (symbols.contains(name)) continue;
      if (symbols.empty()) throw KeyError("dims/" + name, "the model has no size '{}': all its sizes are fixed", name);
      throw KeyError("dims/" + name, "the model has no size '{}'; it has {}", name, fmt::join(symbols, ", "));
    }
    for (const auto& [name, given] : choices.data) {
      if (std::ranges::count(names, name) == 0)
        throw KeyError("data/" + name, "the model has no input '{}'; it has {}", name, fmt::join(names, ", "));
    }
  }

  void set_batch(int64_t batch) {
    for (const Declared& input : inputs_ | std::views::filter(has_open_batch)) {
      const auto& [symbol, size] = *sizes_.emplace(input.axes[0].symbol, batch).first;
      if (size != batch) throw KeyError("batch", "`dims` sets {} to {}, and this to {}; keep one", symbol, size, batch);
    }
    if (std::ranges::any_of(inputs_, has_open_batch)) return;
    const int64_t fixed = inputs_.empty() || inputs_[0].axes.size() < 2 ? 1 : *inputs_[0].axes[0].size;
    if (fixed == batch) return;
    throw KeyError("batch", "the file fixes the batch at {}; export the model with a symbolic first axis", fixed);
  }

  bool is_batch_of_a_matrix(const std::string& symbol) const {
    return std::ranges::any_of(inputs_,
                               [&](auto& input) { return input.axes.size() > 1 && input.axes[0].symbol == symbol; });
  }

  /// Where the data does not fit, the data set says so later.
  void take(Declared& input, const GivenShape& given) {
    if (!std::exchange(input.has_rank, true)) {
      for (const int64_t size : given.shape) input.axes.push_back({size});
    }
    const size_t rank = input.axes.size();
    for (size_t back = 1; back <= std::min(rank, given.shape.size()); ++back) {
      const Declared::Axis& axis = input.axes[rank - back];
      const bool holds_batches = given.is_file && back == given.shape.size() && is_batch_of_a_matrix(axis.symbol);
      const bool fills_all = !given.is_file && given.shape == Shape{1};
      if (!axis.size && !holds_batches && !fills_all)
        sizes_.emplace(axis.symbol, given.shape[given.shape.size() - back]);
    }
  }

  void refuse_open_sizes() const {
    std::vector<std::string> symbols, flags;
    for (const Declared& input : inputs_) {
      if (!input.has_rank) {
        throw KeyError("data",
                       "the file has no shape for its input '{0}'; give it values, as in --set data.{0}=FILE.npy",
                       input.name);
      }
      for (const auto& [size, symbol] : input.axes) {
        if (size || size_of_symbol(symbol) || std::ranges::count(symbols, symbol) > 0) continue;
        symbols.push_back(symbol);
        flags.push_back(flag_for(symbol, input));
      }
    }
    if (symbols.empty()) return;
    throw KeyError("dims", "the model leaves {} open; choose your own {}, as in {}", fmt::join(symbols, ", "),
                   symbols.size() == 1 ? "size" : "sizes", fmt::join(flags, " "));
  }

  const std::vector<Declared>& inputs_;
  std::map<std::string, int64_t> sizes_;
};

/// The first axis of the first input that is a matrix or more, preferring one that leaves it open.
int64_t batch_of(const std::vector<Declared>& declared, const std::vector<Tensor>& tensors) {
  for (const bool must_be_open : {true, false}) {
    for (size_t index = 0; index < declared.size(); ++index) {
      if (declared[index].axes.size() > 1 && (!must_be_open || SymbolicSizes::has_open_batch(declared[index])))
        return tensors[index].shape[0];
    }
  }
  return !declared.empty() && SymbolicSizes::has_open_batch(declared[0]) ? tensors[0].shape[0] : 1;
}

}  // namespace

ModelInputs inputs_of(const ModelFile& file, const SizeChoices& choices, DType float_dtype) {
  const ::onnx::GraphProto& graph = file.proto().graph();
  std::vector<Declared> declared = declared_inputs(graph);
  const SymbolicSizes sizes(declared, choices);
  ModelInputs inputs;
  for (const Declared& input : declared) {
    inputs.tensors.push_back({input.name, *sizes.shape_of(input), dtype_for(input, float_dtype), Role::input});
    inputs.tensors.back().elements();  // refuses a size that overflows
  }
  choose_valid_values(file, inputs.tensors);
  inputs.batch = batch_of(declared, inputs.tensors);
  for (const auto& output : graph.output()) {
    if (const std::optional<Shape> shape = sizes.shape_of(declaration_of(output)))
      inputs.output_shapes.push_back(*shape);
  }
  if (std::ssize(inputs.output_shapes) != graph.output_size()) inputs.output_shapes.clear();
  return inputs;
}

}  // namespace tbench::onnx
