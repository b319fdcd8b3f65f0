#include "suite/keys/keys.hpp"

#include <algorithm>
#include <map>

#include "base/suppliers.hpp"
#include "base/user_code.hpp"
#include "graph/op.hpp"
#include "suite/keys/key_table.hpp"
#include "suite/keys/limit_key.hpp"
#include "workloads/language/presets.hpp"
#include "workloads/workload.hpp"

namespace tbench::suite {
namespace {

Key mapping(std::string_view name, KeyType type, std::string_view help, std::vector<Key> fields) {
  Key key = optional_key(name, type, "", help, {}, "off");
  key.fields = std::move(fields);
  return key;
}

std::vector<std::string_view> dtype_names() {
  std::vector<std::string_view> names;
  for (const DTypeTraits& traits : all_dtypes()) names.push_back(traits.name);
  return names;
}

std::vector<std::string_view> impl_names() {
  std::vector<std::string_view> names{"auto", "tbench", "onnxruntime"};
  for (const SupplierInfo& info : kSuppliers) names.push_back(info.name);
  std::ranges::copy(kPyTorchImpls, std::back_inserter(names));
  return names;
}

std::vector<Key> metric_fields() {
  return {
      {"regex", KeyType::regex, "", "Applied to each line of stdout and stderr; its first group is the value"},
      optional_key("unit", KeyType::text, "", "The value's unit, such as images/sec"),
      optional_key("better", KeyType::choice, "",
                   "Which way is faster; by default lower for a unit of time or size, and higher for a rate",
                   {"higher", "lower"}),
      optional_key("pick", KeyType::count_or_choice, "last",
                   "Which match to take, counted from 1, or how to combine them",
                   {"last", "first", "median", "mean", "min", "max"}),
      optional_key("skip", KeyType::whole, "0", "Matches to leave out at the start"),
      optional_key("decimal", KeyType::choice, "",
                   "The output's decimal mark, for numbers such as 1,234 that could have either", {"point", "comma"}),
  };
}

std::vector<RunKey> make_run_keys() {
  using enum AppliesTo;
  using enum Effect;
  using enum KeyType;
  // clang-format off
  return {
    {all, measuring, optional_key("name", text, "", "The case's name in reports; each key that varies is appended")},
    {tensors, id, optional_key("device", device, "cpu",
        "Where it runs; auto is a GPU if one works, and cuda:each a case for each GPU",
        {"cpu", "cuda", "cuda:each", "auto"})},
    {tensors, graph, optional_key("dtype", choice, "f32",
        "The element type of activations and weights; f32 never means TF32", dtype_names())},
    {tensors, graph, optional_key("pass", choice, "forward",
        "backward times the gradients alone; train is forward, loss, backward and SGD",
        {"forward", "backward", "train"})},
    {tensors, graph, optional_key("learning_rate", number, "0.001", "The step size of SGD, under pass: train")},
    {tensors, graph, optional_key("layout", choice, "nhwc",
        "Memory order of images; shapes are always written N x C x H x W", {"nhwc", "nchw"})},
    {networks, graph, optional_key("part", text, "",
        "A..B times only the nodes from A to B; layer3 also covers layer3.0.conv1 and the like")},
    {tensors, id, optional_key("impl", impl, "auto",
        "Which implementation runs it; auto is onnxruntime for an ONNX file and else tbench. An op, expr or graph "
        "can use a kernel of your own", impl_names())},
    {tensors, measuring, optional_key("python", program, "", "The interpreter of a case in Python; python3 on PATH by default")},
    {tensors, id, optional_key("framework", choice, "",
        "Whose tensors a Python function gets; by default the first of these that its file imports",
        {"torch", "jax", "numpy"})},
    {functions, measuring, optional_key("reference", function, "",
        "A function that the outputs are checked against, run once in float64", {}, "off")},
    {tensors, id, optional_key("fuse", flag, "true", "false runs every node as its own kernel")},
    {tensors, id, optional_key("threads", small_count, "auto",
        "Thread count; auto honours affinity and the cgroup's quota", {}, "auto")},
    {all, id, optional_key("cpus", cpus, "auto", "CPUs to pin to", {}, "auto")},
    {tensors, id, optional_key("isa", choice, "auto", "The highest instruction set to use",
        {"sse41", "avx", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16", "avx512_fp16", "amx", "neon"},
        "auto")},
    {tensors, id, optional_key("cache", choice, "warm", "cold keeps inputs and weights out of the caches",
        {"warm", "cold"})},
    {tensors, graph, optional_key("data", data, "", "Inputs to read from files or to give outright, in place of seeded values", {},
        "off")},
    {tensors, id, optional_key("feed", choice, "resident", "copy also times the copy of each batch from host memory",
        {"resident", "copy"})},
    {all, id, optional_key("env", environment, "", "Variables added to the environment of the case's process", {},
        "off")},
    {all, graph, optional_key("ranks", count_or_choice, "1",
        "Processes under MPI on each host; gpus is one for each GPU, and cores one for each core", {"gpus", "cores"})},
    {all, id, optional_key("scope", choice, "host", "With --hosts: a separate run on each host, or one job across all hosts",
        {"host", "cluster"})},

    {commands, id, optional_key("setup", command, "",
        "Runs once before the repeats; if it fails, the case is an error")},
    {commands, id, optional_key("teardown", command, "", "Runs once at the end, whatever happened")},
    {commands, id, optional_key("cwd", path, "", "The folder to run in, in place of tbench's own")},
    {commands, id, mapping("metric", metric, "Takes the value from the output, in place of the wall time",
        metric_fields())},
    {commands, measuring, optional_key("metrics", metric, "",
        "Several figures from the same runs; each is a case CASE.NAME, and may have its own limit", {}, "off")},
    {commands, measuring, optional_key("log", path, "", "A file that keeps the output")},

    {all, measuring, optional_key("repeats", small_count, "3", "How often the case is measured; max_error needs at least 2")},
    {tensors, measuring, optional_key("time", duration, "100ms", "Measured time of one repeat")},
    {tensors, measuring, optional_key("iterations", count, "auto", "A fixed count for one repeat, in place of time", {},
        "auto")},
    {all, measuring, optional_key("warmup", whole, "auto",
        "Untimed iterations before measuring; auto is a short warm-up, and none for a command", {}, "auto")},
    {all, measuring, optional_key("method", choice, "quiet",
        "quiet leaves out time that other programs disturbed; plain, which commands always use, counts everything", {"quiet", "plain"})},
    {tensors, measuring, optional_key("patience", wait, "10s", "Extra time that a case may spend waiting for the machine to get quiet")},
    {all, measuring, optional_key("timeout", duration, "15min", "The time limit of the whole case")},
    {tensors, measuring, optional_key("seed", whole, "0", "The seed of random inputs and weights")},

    {all, measuring, optional_key("max_error", percentage, "5%",
        "The allowed timing spread of the repeats, (maximum - minimum) / average", {}, "off")},
    {all, measuring, mapping("limit", fields, "Bounds on the result; the case fails outside them", limit_fields())},
    {all, measuring, optional_key("best", choice, "",
        "Marks the winner of the case's sweep; a row over its limit is then excluded, and does not fail",
        {"time", "throughput"}, "off")},
    {all, measuring, optional_key("count", count, "",
        "How often the case occurs in your real work; the cases that have it add up to a total", {}, "off")},
    {all, measuring, optional_key("versus", versus, "",
        "Races the cases that differ only in these keys against the one with these values", {}, "off")},
    {all, measuring, optional_key("max_regression", percentage, "off", "With versus: how much slower than the control a case may be",
        {}, "off")},
    {tensors, measuring, optional_key("max_deviation", percentage, "off",
        "With versus: how far the outputs may be from the control's, as a share of their norm", {}, "off")},
    {all, measuring, optional_key("max_outlier", percentage, "10%",
        "With --hosts: how much slower than the median a host may be", {}, "off")},
    {all, measuring, optional_key("max_drift", percentage, "10%",
        "With --for: how much slower than at the start a case may become", {}, "off")},
    {all, measuring, optional_key("accept", flag, "", "The case helps to decide whether its host is accepted or rejected")},
    {tensors, measuring, optional_key("check", flag, "true", "Compare the output with a float64 reference before timing")},
    {tensors, measuring, optional_key("tolerance", non_negative, "auto",
        "The check's tolerance; auto follows from the dtype", {}, "auto")},
    {all, measuring, optional_key("optional", flag, "false",
        "Skip the case if this machine cannot run it, in place of an error")},
    {all, measuring, mapping("require", fields, "What the machine must have; with less, the case is an error",
        {optional_key("gpus", whole, "", "GPUs"), optional_key("cores", whole, "", "CPU cores"), optional_key("memory", bytes, "", "Host memory")})},
  };
  // clang-format on
}

std::vector<Key> make_kind_keys() {
  Key op{"op", KeyType::choice, "", "One operation"};
  for (const Op& each : all_ops()) {
    if (each.is_public()) op.choices.push_back(each.name);
  }
  Key model{"model", KeyType::model, "", "A built-in network, an ONNX file, or a language model"};
  for (const Model& each : all_models()) model.choices.push_back(each.name);
  for (const language::Preset& each : language::presets()) model.choices.push_back(each.name);
  const Key graph{
      .name = "graph",
      .type = KeyType::fields,
      .help = "A network of your own; its outputs are the nodes that nothing reads",
      .fields = {{"inputs", KeyType::inputs, "",
                  "Each input's shape, and perhaps dtype: {x: 8x64, ids: {shape: 8, dtype: i64}}"},
                 {"nodes", KeyType::nodes, "", "Ops with their keys, without the input's shape; or expressions"}}};
  return {op,
          {"expr", KeyType::expression, "",
           "Elementwise ops, + - * /, comparisons, numbers and brackets; free names are inputs"},
          graph,
          model,
          {"function", KeyType::function, "", "A Python function, for work that tbench has no op for"},
          {"command", KeyType::command, "", "An external program; one run of it is one repeat"}};
}

}  // namespace

const Key& kind_key(Kind kind) {
  static const std::vector<Key> keys = make_kind_keys();
  return keys.at(static_cast<size_t>(kind));
}

std::span<const RunKey> run_keys() {
  static const std::vector<RunKey> keys = make_run_keys();
  return keys;
}

std::span<const Key> data_fields() {
  static const std::vector<Key> fields = {
      optional_key("file", KeyType::path, "", "A .npy file"),
      optional_key("values", KeyType::numbers, "", "The numbers themselves, which are repeated to fill the input"),
      optional_key("layout", KeyType::choice, "nchw", "The order of an image's axes in the file", {"nchw", "nhwc"}),
  };
  return fields;
}

std::span<const Key> figure_fields() {
  static const std::vector<Key> fields = [] {
    std::vector<Key> all = metric_fields();
    for (const RunKey& each : run_keys()) {
      if (std::ranges::count(kFigureGates, each.key.name) > 0) all.push_back(each.key);
    }
    return all;
  }();
  return fields;
}

std::span<const Key> input_fields() {
  static const std::vector<Key> fields = {
      {"shape", KeyType::shape, "", "Its sizes"},
      optional_key("dtype", KeyType::choice, "", "Its type, in place of the case's", dtype_names()),
  };
  return fields;
}

std::span<const Key> node_fields(std::string_view op) {
  static const auto fields_of_ops = [] {
    std::map<std::string_view, std::vector<Key>> all;
    const Key node_name = optional_key("name", KeyType::text, "", "What `in`, `part` and reports call the node");
    const Key in = optional_key(
        "in", KeyType::names, "",
        "The inputs, nodes or weights that it reads; by default the node before, or an expression's names");
    all["expr"] = {kind_key(Kind::expr), node_name, in};
    for (const std::string_view name : kind_key(Kind::op).choices) {
      std::vector<Key>& fields = all[name] = {kind_key(Kind::op), node_name, in};
      std::ranges::copy(find_op(name)->keys, std::back_inserter(fields));
    }
    return all;
  }();
  return fields_of_ops.at(op);
}

}  // namespace tbench::suite
