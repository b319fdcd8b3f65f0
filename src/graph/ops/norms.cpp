// batchnorm, layernorm and rmsnorm.

#include "base/error.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/sum.hpp"

namespace tbench::ops {
namespace {

/// Which elements share statistics and which share a scale. A set is a channel for batchnorm, else a row.
struct Sets {
  AxisSplit split;  ///< the middle axis counts the sets
  bool scale_follows_set;

  int64_t size() const { return split.outer * split.inner; }
  int64_t set_of(int64_t index) const { return index / split.inner % split.length; }
  int64_t scale_of(int64_t index) const { return scale_follows_set ? set_of(index) : index % split.inner; }

  template <class Visit>
  void for_each(int64_t set, Visit visit) const {
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      const int64_t first = (outer * split.length + set) * split.inner;
      for (int64_t i = 0; i < split.inner; ++i) visit(first + i, scale_follows_set ? set : i);
    }
  }
};

Sets sets_of(const ReferenceCall& call) {
  const Shape& shape = call.input_shape(0);
  if (call.node.op->name.starts_with("batchnorm")) return {split_at(shape, 1), true};
  return {{1, element_count(shape) / shape.back(), shape.back()}, false};
}

bool is_centred(const Node& node) { return !node.op->name.starts_with("rmsnorm"); }

struct Moments {
  double mean;
  double inverse_deviation;

  double normalised(double x) const { return (x - mean) * inverse_deviation; }
  /// How much the errors of the moments, taken in one pass, are magnified where the mean outweighs the spread.
  double condition() const { return 1 + mean * mean * inverse_deviation * inverse_deviation; }
};

std::vector<Moments> moments_of(const ReferenceCall& call, const Sets& sets, const Values& x) {
  const double epsilon = call.node.params.number("epsilon");
  std::vector<Moments> moments(sets.split.length);
  for (int64_t set = 0; set < sets.split.length; ++set) {
    const double mean = is_centred(call.node) ? sum_at(x, sets.split, set).value / sets.size() : 0;
    double squares = 0;
    sets.for_each(set, [&](int64_t index, int64_t) { squares += (x[index] - mean) * (x[index] - mean); });
    moments[set] = {mean, 1 / std::sqrt(squares / sets.size() + epsilon)};
  }
  return moments;
}

Evaluator stored_reference(const ReferenceCall& call) {
  return [call, sets = sets_of(call), epsilon = call.node.params.number("epsilon")](int, int64_t index) {
    const auto of_channel = [&](int input) { return call.inputs[input]->at(sets.set_of(index)).value; };
    const Estimate x = call.inputs[0]->at(index);
    const double factor = of_channel(1) / std::sqrt(of_channel(4) + epsilon);
    Sum sum;
    for (const double term : {x.value * factor, -of_channel(3) * factor, of_channel(2)}) sum.add(term);
    return Estimate{sum.value, x.error * std::fabs(factor) + call.precision.rounding * sum.magnitude()};
  };
}

Evaluator norm_reference(const ReferenceCall& call) {
  const Sets sets = sets_of(call);
  const Values x = call.inputs[0]->all();
  return [=, all_moments = moments_of(call, sets, x)](int output, int64_t index) {
    const Moments& moments = all_moments[output == 0 ? sets.set_of(index) : index];
    const double relative =
        call.precision.rounding + call.precision.accumulation * std::sqrt(sets.size()) * moments.condition();
    if (output == 1)
      return Estimate{moments.mean, relative * (std::fabs(moments.mean) + 1 / moments.inverse_deviation)};
    if (output == 2) return Estimate{moments.inverse_deviation, relative * moments.inverse_deviation};
    const double scale = call.inputs[1]->at(sets.scale_of(index)).value;
    const double shift = is_centred(call.node) ? call.inputs[2]->at(sets.scale_of(index)).value : 0;
    const double normalised = moments.normalised(x[index]);
    return Estimate{normalised * scale + shift,
                    relative * ((std::fabs(normalised) + 1) * std::fabs(scale) + std::fabs(shift))};
  };
}

/// dx = (g - mean(g) - n * mean(g * n)) / deviation, where g = dy * scale and n is the normalised x.
class NormGradients {
 public:
  explicit NormGradients(const ReferenceCall& call)
      : precision_(call.precision),
        centred_(is_centred(call.node)),
        sets_(sets_of(call)),
        x_(call.inputs[0]->all()),
        scale_(call.inputs[1]->all()),
        dy_(call.inputs.back()->all()),
        sums_(sets_.split.length),
        parameter_sums_(call.input_shape(1)[0]) {
    if (!sets_.scale_follows_set) moments_ = moments_of(call, sets_, x_);
    for (int64_t set = 0; set < sets_.split.length; ++set) {
      if (sets_.scale_follows_set) moments_.push_back({call.inputs[2]->at(set).value, call.inputs[3]->at(set).value});
      add_up(set);
    }
  }

  Estimate operator()(int output, int64_t index) const {
    if (output != 0) {
      const Sums& sums = parameter_sums_[index];
      if (output == 2) return sums.plain.estimate(precision_);
      return {sums.weighted.value, sums.weighted.estimate(precision_).error + moment_error() * sums.plain.magnitude()};
    }
    const Moments& moments = moments_[sets_.set_of(index)];
    const Sums& sums = sums_[sets_.set_of(index)];
    const double n = moments.normalised(x_[index]);
    const double g = dy_[index] * scale_[sets_.scale_of(index)];
    const double correction = ((centred_ ? sums.plain.value : 0) + n * sums.weighted.value) / sets_.size();
    const double magnitude =
        std::fabs(g) + (1 + std::fabs(n)) * (sums.plain.magnitude() + sums.weighted.magnitude()) / sets_.size();
    const double error = moment_error() * magnitude + sums.plain.drift(precision_) / sets_.size();
    return {(g - correction) * moments.inverse_deviation, error * moments.inverse_deviation};
  }

 private:
  struct Sums {
    Sum plain;
    Sum weighted;  ///< by the normalised x
  };

  void add_up(int64_t set) {
    const Moments moments = moments_[set];
    condition_ = std::max(condition_, moments.condition());
    Sums sums;
    sets_.for_each(set, [&](int64_t index, int64_t parameter) {
      const double n = moments.normalised(x_[index]);
      const double dy = dy_[index];
      sums.plain.add(dy * scale_[parameter]);
      sums.weighted.add(dy * scale_[parameter] * n);
      parameter_sums_[parameter].plain.add(dy);
      parameter_sums_[parameter].weighted.add(dy * n);
    });
    sums_[set] = sums;
  }

  double moment_error() const {
    return precision_.rounding + precision_.accumulation * std::sqrt(sets_.size() * condition_);
  }

  Precision precision_;
  bool centred_;
  Sets sets_;
  Values x_, scale_, dy_;
  std::vector<Moments> moments_;
  std::vector<Sums> sums_;
  std::vector<Sums> parameter_sums_;
  double condition_ = 1;
};

Evaluator backward_reference(const ReferenceCall& call) { return NormGradients(call); }

int64_t channels_of(const Graph& graph, const Node& node) {
  const Shape& shape = graph.input(node, 0).shape;
  if (shape.size() < 2) throw KeyError("shape", "batchnorm needs an input of N x C x ..., not {}", shape_text(shape));
  return shape[1];
}

Tensors channel_parameters(const Graph& graph, const Node& node) {
  const int64_t channels = channels_of(graph, node);
  Tensors own{scale_of(channels), shift_of(channels)};
  if (node.is("batchnorm")) {
    own.push_back({"mean", {channels}, DType::f32, Role::constant, {-0.2, 0.2}});
    own.push_back({"variance", {channels}, DType::f32, Role::constant, {0.5, 1.5}});
  }
  return own;
}

Tensors training_outputs(const Graph& graph, const Node& node) {
  const int64_t channels = channels_of(graph, node);
  if (graph.input(node, 0).elements() == channels) {
    throw KeyError("shape", "batch statistics need more than one value for each channel; use a larger batch or image");
  }
  return {like_input(graph, node)[0], {"mean", {channels}}, {"inverse_deviation", {channels}}};
}

void batchnorm_gradient(GradientBuilder& g) {
  g.give_all(
      g.add("batchnorm_backward", {g.node.inputs[0], g.node.inputs[1], g.node.outputs[1], g.node.outputs[2], g.dy}));
}

Op backward_norm(std::string name, bool on_images) {
  return {.name = std::move(name),
          .on_images = on_images,
          .outputs = gradients_of(0, 3),
          .flops = per_input_element(9),
          .reference = backward_reference};
}

Op row_norm(std::string name, std::string help, double flops) {
  return {.name = std::move(name),
          .help = std::move(help),
          .shape_keys = {shape_key()},
          .keys = {epsilon_key()},
          .own_inputs =
              [](const Graph& graph, const Node& node) {
                const int64_t size = graph.input(node, 0).shape.back();
                return is_centred(node) ? Tensors{scale_of(size), shift_of(size)} : Tensors{scale_of(size)};
              },
          .outputs = like_input,
          .flops = per_input_element(flops),
          .reference = norm_reference,
          .gradient =
              [](GradientBuilder& g) {
                g.give_all(g.add(g.node.op->name + "_backward", {g.node.inputs[0], g.node.inputs[1], g.dy}));
              }};
}

}  // namespace

std::vector<Op> norms() {
  return {
      {.name = "batchnorm",
       .help = "Normalises each channel: by stored statistics under `forward`, else by the batch's",
       .shape_keys = {{"shape", KeyType::shape, "", "The input, N x C x ..."}},
       .keys = {epsilon_key()},
       .on_images = true,
       .own_inputs = channel_parameters,
       .outputs = like_input,
       .flops = per_input_element(2),
       .reference = stored_reference},
      {.name = "batchnorm_training",
       .on_images = true,
       .own_inputs = channel_parameters,
       .outputs = training_outputs,
       .flops = per_input_element(6),
       .reference = norm_reference,
       .gradient = batchnorm_gradient},
      row_norm("layernorm", "Normalises the last axis, then scales and shifts", 7),
      row_norm("rmsnorm", "Divides the last axis by its root mean square, then scales", 4),
      backward_norm("batchnorm_backward", true),
      backward_norm("layernorm_backward", false),
      backward_norm("rmsnorm_backward", false),
  };
}

}  // namespace tbench::ops
