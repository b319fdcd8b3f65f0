#include "workloads/data_set.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/strided.hpp"
#include "graph/geometry.hpp"

namespace tbench {
namespace {

/// How many axes one image has, its channels among them.
size_t image_axes(const Tensor& tensor) { return tensor.image ? tensor.shape.size() - 1 : 3; }

void move_channels_forward(Shape& axes, const Tensor& tensor) {
  std::rotate(axes.end() - image_axes(tensor), axes.end() - 1, axes.end());
}

bool fits(const Shape& file, const Tensor& tensor) {
  const Shape& wanted = tensor.shape;
  if (tensor.role != Role::input) return file == wanted;
  if (file.size() == wanted.size() + 1) return std::equal(wanted.begin(), wanted.end(), file.begin() + 1);
  return file.size() == wanted.size() && file[0] >= wanted[0] &&
         std::equal(wanted.begin() + 1, wanted.end(), file.begin() + 1);
}

std::string remedy_for(Shape file, bool channels_last, const Tensor& tensor) {
  if (!channels_last && file.size() > image_axes(tensor)) {
    move_channels_forward(file, tensor);
    if (fits(file, tensor)) return "its channels come last, so write {file: ..., layout: nhwc}";
  }
  if (tensor.role == Role::input && file.size() < tensor.shape.size()) return "it has too few axes, so reshape it";
  return tensor.role == Role::input ? "only its first axis may be longer"
                                    : "a weight's file must have exactly its shape";
}

/// Appends the numbers of nested lists, and gives their shape, which for a bare number is empty.
Shape flatten(const Json& numbers, std::vector<double>& flat) {
  if (!numbers.is_array()) {
    flat.push_back(numbers.get<double>());
    return {};
  }
  Shape shape = flatten(numbers.at(0), flat);
  for (size_t index = 1; index < numbers.size(); ++index) {
    if (flatten(numbers[index], flat) != shape) throw UsageError("the lists of `values` differ in length");
  }
  shape.insert(shape.begin(), numbers.size());
  return shape;
}

/// The sources that a suite can name. Those with a colon are the training step's own, but for a file's inputs.
std::vector<const Tensor*> named_sources(const Workload& workload) {
  std::vector<const Tensor*> sources;
  for (const Graph* graph : {&workload.graph, workload.lead_in ? &*workload.lead_in : nullptr}) {
    if (graph == nullptr) continue;
    for (const Tensor& tensor : graph->tensors) {
      const bool is_of_a_file = workload.batch > 0 && tensor.role == Role::input;
      if (tensor.is_source() && (is_of_a_file || tensor.name.find(':') == std::string::npos))
        sources.push_back(&tensor);
    }
  }
  return sources;
}

const Tensor& source_named(const Workload& workload, const std::string& name) {
  const std::vector<const Tensor*> sources = named_sources(workload);
  std::vector<std::string_view> inputs;
  for (const Tensor* source : sources) {
    if (source->name == name) return *source;
    if (source->role == Role::input || sources.size() < 8) inputs.emplace_back(source->name);
  }
  throw UsageError("the case has no input '{}'; it has {}", name, fmt::join(inputs, ", "));
}

}  // namespace

DataSet::DataSet(const std::string& file, bool channels_last, Tensor tensor)
    : path_(file), file_(file), tensor_(std::move(tensor)) {
  Shape shape = file_->array().shape;
  Shape strides = file_->array().strides;
  if (channels_last) {
    if (shape.size() <= image_axes(tensor_))
      throw UsageError("`layout: nhwc` needs a file of N x H x W x C, and {} holds {}", file, shape_text(shape));
    move_channels_forward(shape, tensor_);
    move_channels_forward(strides, tensor_);
  }
  if (!fits(shape, tensor_)) {
    throw UsageError("{} holds {}{}, which does not fit the {} of '{}'; {}", file, shape_text(file_->array().shape),
                     channels_last ? " (N x H x W x C)" : "", shape_text(tensor_.shape), tensor_.name,
                     remedy_for(shape, channels_last, tensor_));
  }
  rows_ = shape[0];
  rows_per_batch_ = shape.size() == tensor_.shape.size() ? tensor_.shape[0] : 1;
  row_stride_ = strides[0];
  row_shape_ = std::move(shape);
  row_shape_[0] = 1;
  row_strides_ = std::move(strides);
}

DataSet::DataSet(const Json& numbers, Tensor tensor) : path_("`values`"), tensor_(std::move(tensor)) {
  std::vector<double> flat;
  flatten(numbers, flat);
  bool fills = flat.size() == 1;
  for (size_t axis = 0; axis < tensor_.shape.size(); ++axis)
    fills |= element_count(std::span(tensor_.shape).subspan(axis)) == std::ssize(flat);
  if (!fills) {
    throw UsageError("{} values do not fill the {} of '{}'; give one, all, or those of its last axes", flat.size(),
                     shape_text(tensor_.shape), tensor_.name);
  }
  given_ = HostTensor(tensor_.dtype, {std::ssize(flat)});
  for (size_t index = 0; index < flat.size(); ++index) {
    if (!is_float(tensor_.dtype)) require_valid(flat[index]);
    given_.set(index, flat[index]);
  }
}

void DataSet::require_valid(double value) const {
  const DTypeTraits& traits = traits_of(tensor_.dtype);
  const bool is_whole = value == std::floor(value);
  const double first = std::min(tensor_.fill.low, 0.0);
  const bool is_choice = is_whole && value >= first && value <= tensor_.fill.high;
  if (tensor_.content == Content::labels && !is_choice && value != kIgnoredLabel) {
    throw UsageError("{} holds the label {}, and the classes are 0 to {}; {} leaves a row out", path_, value,
                     tensor_.fill.high, kIgnoredLabel);
  }
  if (tensor_.content == Content::indices && !is_choice)
    throw UsageError("{} holds the index {}, and the rows are {} to {}", path_, value, first, tensor_.fill.high);
  if (!is_whole || value < traits.lowest || value > traits.largest) {
    throw UsageError("{} holds {}, and '{}' is {}, which takes whole numbers from {:.0f} to {:.0f}", path_, value,
                     tensor_.name, traits.name, traits.lowest, traits.largest);
  }
}

std::optional<HostTensor> DataSet::mapped_weight() const {
  const NpyArray& array = file_->array();
  const bool is_as_needed = !array.native_code.empty() && array.native_code == traits_of(tensor_.dtype).npy_code &&
                            row_strides_ == row_major_strides(tensor_.shape) &&
                            reinterpret_cast<uintptr_t>(array.data.data()) % array.element_size == 0;
  if (tensor_.role == Role::input || !is_float(tensor_.dtype) || !is_as_needed) return std::nullopt;
  return HostTensor(tensor_.dtype, tensor_.shape, array.data.data(), file_->file().mapping());
}

HostTensor DataSet::batch(int64_t index) const {
  if (std::optional<HostTensor> weight = file_ ? mapped_weight() : std::nullopt) return *weight;
  HostTensor values(tensor_.dtype, tensor_.shape);
  if (!file_) {
    for (int64_t place = 0; place < values.elements(); ++place) values.set(place, given_[place % given_.elements()]);
    return values;
  }
  const bool takes_any_number = is_float(tensor_.dtype);
  const Shape row_major = row_major_strides(row_shape_);
  for (int64_t row = 0; row < rows_per_batch_; ++row) {
    const int64_t start = (index % rows_ * rows_per_batch_ + row) % rows_ * row_stride_;
    for_each_offset(row_shape_, row_major, row_strides_, [&](int64_t place, int64_t offset) {
      const double value = file_->array().at(start + offset);
      if (!takes_any_number) require_valid(value);
      values.set(row * row_major[0] + place, value);
    });
  }
  constexpr int64_t kWorthReleasing = 1 << 20;
  if (rows_ * row_major[0] > kWorthReleasing) file_->file().release_pages();
  return values;
}

Shape shape_of_data(const Params& data, const std::string& name) try {
  const Params entry = data.mapping(name);
  std::vector<double> flat;
  if (entry.has("values")) return flatten(entry.json().at("values"), flat);
  Shape shape = MappedNpy(entry.text("file")).array().shape;
  if (entry.text("layout") == "nhwc" && shape.size() > image_axes({})) move_channels_forward(shape, {});
  return shape;
} catch (const UsageError& error) {
  throw KeyError("data/" + name, "{}", error.what());
}

std::map<std::string, DataSet> open_data_sets(const Workload& workload, const Params& params) {
  std::map<std::string, DataSet> sets;
  if (!params.has("data")) return sets;
  const Params data = params.mapping("data");
  for (const std::string& name : data.keys()) {
    const Params entry = data.mapping(name);
    try {
      Tensor source = source_named(workload, name);
      // In an ONNX file a negative index counts from the end.
      if (workload.batch > 0 && source.content == Content::indices) source.fill.low = -source.fill.high - 1;
      sets.emplace(name, entry.has("values") ? DataSet(entry.json().at("values"), source)
                                             : DataSet(entry.text("file"), entry.text("layout") == "nhwc", source));
    } catch (const UsageError& error) {
      throw KeyError("data/" + name, "{}", error.what());
    }
  }
  return sets;
}

}  // namespace tbench
