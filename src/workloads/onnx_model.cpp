#include "workloads/onnx_model.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/builder.hpp"
#include "graph/opaque.hpp"
#include "onnx/body.hpp"
#include "onnx/inputs.hpp"
#include "onnx/survey.hpp"
#include "workloads/data_set.hpp"
#include "workloads/import/import.hpp"
#include "workloads/part.hpp"

namespace tbench {
namespace {

std::shared_ptr<const onnx::ModelFile> open_model(const Params& params) try {
  return onnx::ModelFile::open(params.text("model"));
} catch (const UsageError& error) {
  throw KeyError("model", "{}", error.what());
}

onnx::SizeChoices size_choices(const Params& params) {
  onnx::SizeChoices choices;
  if (params.has("batch")) choices.batch = params.integer("batch");
  const Params dims = params.has("dims") ? params.mapping("dims") : Params();
  for (const std::string& name : dims.keys()) choices.dims[name] = dims.integer(name);
  const Params data = params.has("data") ? params.mapping("data") : Params();
  for (const std::string& name : data.keys())
    choices.data[name] = {shape_of_data(data, name), data.mapping(name).has("file")};
  return choices;
}

void refuse_keys_of_own_kernels(const Params& params) {
  const auto refuse_if = [](bool is_set, const char* key, std::string_view why) {
    if (is_set) throw KeyError(key, "ONNX Runtime {}; use `impl: tbench`, or remove this", why);
  };
  const bool is_f32 = is_stored_as_float(dtype_named(params.text("dtype")));
  refuse_if(!is_f32, "dtype", "computes in the file's own types");
  refuse_if(params.text("pass") != "forward", "pass", "runs only the forward pass");
  refuse_if(params.has("part"), "part", "runs only whole models");
  refuse_if(params.has("isa"), "isa", "chooses its own instruction set");
}

void import_model(Workload& workload, const Params& params, const std::shared_ptr<const onnx::ModelFile>& file,
                  std::vector<Tensor> inputs) {
  std::map<std::string, HostTensor> known;
  for (Tensor& input : inputs) {
    if (input.elements() == 0) {
      known[input.name] = HostTensor(input.dtype, input.shape);
    } else {
      add_source(workload.graph, std::move(input));
    }
  }
  for (const auto& [name, set] : open_data_sets(workload, params)) {
    if (!set.walks()) known[name] = set.batch(0);
  }
  onnx::import_nodes(workload.graph, file, known);
}

}  // namespace

bool is_onnx_path(std::string_view model) { return lower_case(model).ends_with(".onnx"); }

bool has_onnx_model(const Params& params) { return params.has("model") && is_onnx_path(params.text("model")); }

bool runs_in_onnxruntime(const Params& params) {
  return has_onnx_model(params) && (params.text("impl") == "auto" || params.text("impl") == "onnxruntime");
}

std::vector<Key> onnx_model_keys() {
  const auto optional = [](std::string_view name, KeyType type, std::string_view help, std::string_view null_word) {
    return Key{.name = name, .type = type, .help = help, .may_be_absent = true, .null_word = null_word};
  };
  return {optional("batch", KeyType::count, "The symbolic first axis of every input, which is otherwise 1", ""),
          optional("dims", KeyType::dims, "The file's symbolic sizes, as in {sequence_length: 128}", "off"),
          optional("runtime", KeyType::path, "Another build of libonnxruntime.so, such as one for GPUs", "auto"),
          optional("options", KeyType::options, "ONNX Runtime's session options", "off")};
}

std::string onnx_part(const Params& params) {
  const std::string range = params.text("part");
  const auto [from, to] = ends_of_part(range);
  return onnx::dotted_name(from) + ".." + onnx::dotted_name(to);
}

void build_onnx_model(Workload& workload, const Params& params) {
  const std::shared_ptr<const onnx::ModelFile> file = open_model(params);
  const bool is_opaque = runs_in_onnxruntime(params);
  if (is_opaque) refuse_keys_of_own_kernels(params);
  onnx::ModelInputs inputs = onnx::inputs_of(*file, size_choices(params), workload.graph.float_dtype());
  workload.batch = inputs.batch;
  if (!is_opaque) return import_model(workload, params, file, std::move(inputs.tensors));
  for (Tensor& input : inputs.tensors) add_source(workload.graph, std::move(input));
  add_opaque_node(workload.graph, file->files()[0].filename(),
                  {.parameters = onnx::survey_of(*file).parameters, .output_shapes = std::move(inputs.output_shapes)});
}

}  // namespace tbench
