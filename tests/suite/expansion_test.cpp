#include <fmt/format.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "suite/loading.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr const char* kRace =
    "cases: [{op: [relu, exp], shape: 8, impl: [simd, libm], versus: {impl: libm}, max_regression: 5%}]";

std::vector<Case> on_two_gpus(const std::string& text) {
  return with_variants(cases_from(text), "device", [](const Case& one) {
    return one.params.text("device") == "cuda:each" ? Texts{"cuda:0", "cuda:1"} : Texts{};
  });
}

}  // namespace

TEST_CASE("a path in a name is cut to what tells it from the others") {
  const std::pair<const char*, Texts> rows[] = {
      {"impl: [auto, './a/libk.so:fast', 'k.py:slow']", {"exp_impl_auto", "exp_impl_fast", "exp_impl_slow"}},
      {"impl: ['${OLD:-/x}/lib/k.so:f', '${NEW:-${B:-y}}/lib/k.so:f']", {"exp_impl_OLD:f", "exp_impl_NEW:f"}},
      {"impl: ['a/k.py:f', 'a/j.py:f', 'b/k.py:f']", {"exp_impl_a/k.py:f", "exp_impl_j.py:f", "exp_impl_b/k.py:f"}},
      {"impl: ['k.so:f', 'old/k.so:f']", {"exp_impl_f", "exp_impl_old:f"}},
      {"impl: [torch, 'k.py:torch']", {"exp_impl_torch", "exp_impl_k.py:torch"}},
      {"python: [/opt/old/bin/python, /opt/new/bin/python]", {"exp_python_old", "exp_python_new"}},
  };
  for (const auto& [keys, names] : rows)
    CHECK(each(cases_from(fmt::format("{{op: exp, shape: 8, {}}}", keys)), &Case::name) == names);
  const auto race = cases_of(
      "defaults: {op: exp, shape: 8, versus: {impl: 'old/k.so:f'}}\ncases: [{impl: 'old/k.so:f'}, {impl: "
      "'new/k.so:f'}]");
  CHECK(race.at(1).versus->label == "impl=new:f");
}

TEST_CASE("the interpreter and the reference leave an id alone") {
  CHECK(case_from("{function: 'k.py:f', python: ./env/bin/python, reference: 'k.py:g'}").id == "function=k.py:f");
}

TEST_CASE("sweeps multiply in written order, and what varies names the case") {
  const std::pair<const char*, Texts> rows[] = {
      {"{op: matmul, n: [1, 2], m: [3, 4], k: [5]}",
       {"matmul_n_1_m_3", "matmul_n_1_m_4", "matmul_n_2_m_3", "matmul_n_2_m_4"}},
      {"{shape: [8x2, 16], op: [relu, exp]}", {"relu_shape_8x2", "exp_shape_8x2", "relu_shape_16", "exp_shape_16"}},
      {"{name: mine, op: [relu, exp], shape: [8, 2]}", {"mine_op_relu", "mine_op_exp"}},
      {"{op: relu, each: [{shape: [1, 2]}, {shape: 4, fuse: [true, false]}], seed: 1}",
       {"relu_shape_1x2", "relu_shape_4_fuse_true", "relu_shape_4_fuse_false"}},
      {"{op: relu, each: [{name: small, shape: 1}, {name: large, shape: 9, seed: [1, 2]}]}",
       {"small", "large_seed_1", "large_seed_2"}},
      {"{op: maxpool2d, shape: 1x1x8x8, kernel: [1x1, 3, [3, 5]]}",
       {"maxpool2d_kernel_1x1", "maxpool2d_kernel_3", "maxpool2d_kernel_3x5"}},
      {"{op: maxpool2d, shape: 1x1x8x8, kernel: [3, 3], padding: [0, same]}",
       {"maxpool2d_padding_0", "maxpool2d_padding_same"}},
      {"{op: [sum, relu], shape: 2x2, axes: [[0], [0, 1]]}", {"sum_axes_0", "sum_axes_0,1", "relu"}},
      {"{expr: [pow(x, 2), x * x], shape: 8}", {"pow(x, 2)", "x * x"}},
      {"{command: [echo, a]}", {"command"}},
      {"{name: echo, command: [[echo, a], [echo, b]]}", {"echo_command_echo a", "echo_command_echo b"}},
      {"{command: [[echo, a], [echo, b]]}", {"command_echo a", "command_echo b"}},
      {"{command: date, env: [{A: 1}, {A: 2}]}", {"command_env_A=1", "command_env_A=2"}},
      {"{op: linear, shape: 2x2, features: 2, pass: [forward, train], learning_rate: [0.1, 0.2]}",
       {"linear_pass_forward", "linear_pass_train_learning_rate_0.1", "linear_pass_train_learning_rate_0.2"}},
  };
  for (const auto& [text, names] : rows) {
    CAPTURE(text);
    CHECK(each(cases_from(text), &Case::name) == names);
  }
}

TEST_CASE("params hold every key that the case takes, with its default") {
  CHECK(
      case_from("{model: transformer_block, seq: 4, hidden: 16, heads: 2}").params.json().dump() ==
      R"({"model":"transformer_block","batch":1,"seq":4,"hidden":16,"heads":2,"kv_heads":2,"kv_seq":4,"ffn":64,)"
      R"("device":"cpu","dtype":"f32","pass":"forward","layout":"nhwc","impl":"auto","fuse":true,"cache":"warm",)"
      R"("feed":"resident","ranks":1,"scope":"host","repeats":3,"time":0.1,"method":"quiet","patience":10.0,)"
      R"("timeout":900.0,"seed":0,"max_error":0.05,"max_outlier":0.1,"max_drift":0.1,"check":true,"optional":false})");
  CHECK(case_from("{command: date, metric: {regex: '(.)'}}").params.json().dump() ==
        R"x({"command":"date","ranks":1,"scope":"host","metric":{"regex":"(.)","pick":"last","skip":0,)x"
        R"("unit":""},"repeats":3,"method":"plain","timeout":900.0,"max_error":0.05,"max_outlier":0.1,)"
        R"("max_drift":0.1,"optional":false})");
}

TEST_CASE("a value comes from --set, the case, its file, the including file, and last the built-in default") {
  const ScratchFolder folder;
  folder.write("parts/inner.yaml",
               "defaults: {seed: 2, repeats: 2, warmup: 2}\n"
               "cases: [{op: relu, shape: 8, seed: 3, warmup: 3, impl: './lib.so:f'}]");
  Selection selection = setting("warmup", "4");
  selection.suites = {folder.write("outer.yaml",
                                   "defaults: {seed: 1, repeats: 1, warmup: 1, threads: 1}\n"
                                   "include: [parts/inner.yaml]\ncases: [{command: date, cwd: parts}]")};
  const Suite suite = load_suite(selection);
  CHECK(suite.name == "outer");
  CHECK(suite.files.size() == 2);
  const Params& inner = suite.cases.at(0).params;
  CHECK(std::vector{inner.integer("warmup"), inner.integer("seed"), inner.integer("repeats"),
                    inner.integer("threads")} == std::vector<int64_t>{4, 3, 2, 1});
  const auto parts = std::filesystem::canonical(folder.path() / "parts");
  CHECK(inner.text("impl") == (parts / "lib.so:f").string());
  CHECK(case_from(suite.cases[0].reproduce).params.text("impl") == inner.text("impl"));
  CHECK(suite.cases.at(1).params.text("cwd") == parts.string());
  CHECK(suite.cases[1].params.integer("repeats") == 1);
  CHECK(suite.cases[1].origin.ends_with("outer.yaml:3"));
}

TEST_CASE("defaults reach only the cases that take them, and no node") {
  const auto cases = cases_of(
      "defaults: {op: linear, shape: 2x2, features: 2, bias: false, method: quiet, iterations: 5, learning_rate: 1}\n"
      "cases: [{}, {command: date}, {graph: {inputs: {x: 2x2}, nodes: [{op: linear, features: 3}]}, time: 1s}]");
  CHECK(cases.at(0).id == "linear/bias=false/features=2/shape=2x2");
  CHECK(cases[0].params.integer("iterations") == 5);
  CHECK(cases.at(1).id == "command=date");
  CHECK(cases[1].params.text("method") == "plain");
  CHECK(cases.at(2).params.mapping("graph").mappings("nodes").at(0).flag("bias"));
  CHECK_FALSE(cases[2].params.has("iterations"));
}

TEST_CASE("`--set` replaces sweeps and rows, and must reach a case") {
  const char* text = "cases: [{op: relu, each: [{shape: 1}, {shape: 2}], seed: [1, 2]}, {command: date}]";
  CHECK(each(cases_of(text, setting("seed", "7")), &Case::name) == Texts{"relu_shape_1", "relu_shape_2", "command"});
  CHECK(each(cases_of(text, setting("shape", "4x4")), &Case::name) == Texts{"relu_seed_1", "relu_seed_2", "command"});
  CHECK(cases_of(text, setting("threads", "[1, 2]")).size() == 9);
  CHECK(each(cases_of(text, setting("op", "exp")), &Case::id) ==
        Texts{"exp/shape=1", "exp/shape=1#2", "exp/shape=2", "exp/shape=2#2", "command=date"});
  CHECK(refusal_of_file(text, setting("filters", "4")) ==
        "--set filters: no case here takes `filters`; remove this flag");
  CHECK_THAT(refusal_of_file(text, setting("sead", "4")), ContainsSubstring("did you mean seed?"));
  CHECK_THAT(refusal_of_file(text, setting("seed", "-1")), ContainsSubstring("-1 is too small"));
}

TEST_CASE("variables are expanded in values, but not in commands, and enter ids as written") {
  setenv("TBENCH_ROWS", "16", 1);
  const Case sized =
      case_from("{op: relu, shape: [${TBENCH_ROWS}, ${TBENCH_UNSET:-${TBENCH_ROWS}0}], env: {A: $${B}}}");
  CHECK(sized.params.integers("shape") == std::vector<int64_t>{16, 160});
  CHECK(sized.params.mapping("env").text("A") == "${B}");
  CHECK(case_from(sized.reproduce).params.json().dump() == sized.params.json().dump());

  const char* text = "{op: relu, shape: ${TBENCH_ROWS}x2}";
  const std::string id = case_from(text).id;
  setenv("TBENCH_ROWS", "32", 1);
  CHECK(case_from(text).id == id);

  const Case command = case_from("{command: echo ${TBENCH_UNSET}, metric: {regex: '(a)\\${TBENCH_UNSET}'}}");
  CHECK(command.params.text("command") == "echo ${TBENCH_UNSET}");
  CHECK(case_from(command.reproduce).params.json().dump() == command.params.json().dump());
}

TEST_CASE("versus groups the cases that differ only in its keys") {
  const auto cases = cases_of(kRace);
  REQUIRE(cases.size() == 4);
  CHECK(cases[0].versus->control == "relu/impl=libm/shape=8");
  CHECK(cases[1].is_control());
  CHECK(cases[2].versus->control == cases[3].id);
  CHECK(cases[2].versus->group == "exp");
  CHECK(cases[2].versus->label == "impl=simd");

  const auto again = cases_from(cases[2].reproduce);
  CHECK(each(again, &Case::id) == Texts{cases[3].id, cases[2].id});
  CHECK(again.at(1).params.json().dump() == cases[2].params.json().dump());
}

TEST_CASE("versus finds its control in other entries, among equals, and across keys that leave ids alone") {
  const auto controls = [](const std::string& text) {
    Texts all;
    for (const Case& one : cases_from(text)) all.push_back(one.versus ? one.versus->control : "");
    return all;
  };
  const std::string relu = "relu/shape=8";
  CHECK(controls("[{op: relu, shape: 8}, {op: relu, shape: 8, threads: 2, versus: {threads: auto}}]") ==
        Texts{relu, relu});
  CHECK(controls("{op: relu, shape: 8, fuse: [true, true], versus: {fuse: true}}") == Texts{relu, relu});
  CHECK(controls("{op: [exp, relu], shape: 8, versus: {op: relu}}") == Texts{relu, relu});
  CHECK(controls("{op: relu, shape: 8, repeats: [2, 3], seed: [1, 2], versus: {seed: 1}}") ==
        Texts{relu, relu, relu + "#3", relu + "#3"});
  const std::string first = "command=date/env=A=1,B=1";
  CHECK(controls("{command: date, env: [{A: 1, B: 1}, {A: 2}], versus: {env: {B: 1, A: 1}}}") == Texts{first, first});
}

TEST_CASE("`--set` drops a versus on its key, and --filter keeps the controls that it needs") {
  const auto set = cases_of(kRace, setting("impl", "simd"));
  CHECK(each(set, &Case::name) == Texts{"relu", "exp"});
  CHECK_FALSE((set[0].versus || set[0].params.has("versus") || set[0].params.has("max_regression")));
  CHECK_FALSE(cases_of(kRace, setting("versus", "off")).at(0).versus);

  const auto kept = cases_of(kRace, {.filters = {"exp*simd", "relu/impl=libm/*"}});
  CHECK(each(kept, &Case::name) == Texts{"relu_impl_libm", "exp_impl_simd", "exp_impl_libm"});
  CHECK_FALSE(kept.at(0).versus);
  CHECK(kept.at(2).is_control());
  CHECK_THAT(refusal_of_file(kRace, {.filters = {"simd"}}), ContainsSubstring("matches no case"));
}

TEST_CASE("a variant is the case that a sweep would have given") {
  const std::string race = "{op: relu, shape: 8, fuse: [false, true], versus: {fuse: false}, device: ";
  const Case swept = cases_from(race + "['cuda:0', 'cuda:1']}").at(3);
  const Case variant = on_two_gpus(race + "'cuda:each'}").at(3);
  CHECK(variant.id == swept.id);
  CHECK(variant.name == swept.name);
  CHECK(variant.reproduce == swept.reproduce);
  CHECK(variant.params.json().dump() == swept.params.json().dump());
  CHECK(variant.versus->control == swept.versus->control);
  CHECK(variant.versus->group == swept.versus->group);
}

TEST_CASE("a variant that the suite also spells out gets an id of its own") {
  const std::string devices = "{op: relu, shape: 8, device: ['cuda:each', 'cuda:0'], ";
  const std::string first = "relu/device=cuda:0/shape=8";
  const auto gpus = on_two_gpus(devices + "versus: {device: 'cuda:0'}}");
  CHECK(each(gpus, &Case::id) == Texts{first + "#2", "relu/device=cuda:1/shape=8", first});
  CHECK(gpus.at(0).versus->control == first);
  CHECK(gpus.at(0).versus->label == "device=cuda:0 #2");

  const auto races = on_two_gpus(devices + "fuse: [true, false], versus: {fuse: true}}");
  CHECK(races.at(2).id == "relu/device=cuda:0/fuse=false/shape=8#2");
  CHECK(races.at(2).versus->control == first + "#2");
  CHECK(races.at(5).versus->control == first);
}

TEST_CASE("versus finds its control under any spelling that an id takes for the same") {
  const std::string pool = "op: maxpool2d, shape: 1x1x8x8, kernel: 3, ";
  for (const std::string& keys : Texts{
           pool + "padding: [same, valid], versus: {padding: 0}",
           pool + "padding: [same, 0], versus: {padding: valid}",
           pool + "padding: [valid, 0], versus: {padding: 0}",
           "op: softmax, shape: 2x3, axis: [0, 1], versus: {axis: -1}",
           "op: softmax, shape: 2x3, axis: [1, 0], versus: {axis: -2}",
           "op: sum, shape: 2x3x4, axes: [[1], [0, 2]], versus: {axes: [-1, 0]}",
           "op: sum, shape: 2x3, each: [{axes: 0}, {}], versus: {axes: [0, 1]}",
           "expr: [x + x, x * 2], shape: 8, versus: {expr: x*2.0}",
           "model: resnet18, part: [layer2, layer1], versus: {part: layer1..layer1}",
       }) {
    CAPTURE(keys);
    const auto cases = cases_from("{" + keys + "}");
    CHECK(cases.at(0).versus->control == cases.at(1).id);
    CHECK(cases.at(1).is_control());
  }
  CHECK_THAT(refusal_of({.cases = {"{op: softmax, shape: 2x3x4, axis: [0, 1], versus: {axis: -1}}"}}),
             ContainsSubstring("no case has {axis: -1}"));
}
