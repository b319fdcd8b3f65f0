// Python cases with NumPy, through the real program. tests/frameworks has PyTorch and JAX.
#include <fmt/format.h>
#include <sched.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "base/npy.hpp"
#include "base/sha256.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

struct Row {
  std::string keys;
  const char* status;
  const char* reason = "";
};

/// A folder with the kernels as k.py, in which suites run.
struct Project : ScratchFolder {
  Project() { write("k.py", file_text(source_folder() / "tests/python/kernels.py")); }

  /// One suite, so that it also shows that no case disturbs those after it.
  CliRun run(const std::vector<Row>& rows, std::vector<std::string> flags = {}) const {
    write_suite(rows);
    flags.insert(flags.begin(), {"run", "suite.yaml"});
    const CliRun run = tbench_json(flags, {.folder = path()});
    INFO(run.text());
    for (size_t i = 0; i < rows.size(); ++i) {
      CAPTURE(rows[i].keys);
      CHECK(run.result(i)["status"] == rows[i].status);
      CHECK_THAT(run.result(i)["reason"].dump(), ContainsSubstring(rows[i].reason));
    }
    return run;
  }

  void write_suite(const std::vector<Row>& rows) const {
    std::string suite =
        "defaults: {threads: 1, method: plain, iterations: 4, warmup: 0, max_error: off, python: '" TBENCH_PYTHON
        "'}\ncases:\n";
    for (const Row& row : rows) suite += fmt::format("  - {{{}}}\n", row.keys);
    write("suite.yaml", suite);
  }
};

std::string relu_by(std::string_view function, std::string_view more = "") {
  return fmt::format("op: relu, shape: 1000, impl: 'k.py:{}'{}{}", function, more.empty() ? "" : ", ", more);
}

}  // namespace

TEST_CASE("a Python kernel that is right passes") {
  const Project project;
  const CliRun run = project.run({
      {relu_by("relu"), "pass"},
      {"op: permute, shape: 5x7, axes: [1, 0], impl: 'k.py:transposed'", "pass"},
      {"op: relu, shape: 2x3x5x7, dtype: f16, feed: copy, cache: cold, impl: 'k.py:relu_in_place'", "pass"},
      {relu_by("relu_backward", "pass: backward"), "pass"},
      {relu_by("prints"), "pass"},
      {"op: softmax, shape: 5x7x3, axis: 1, impl: 'k.py:softmax'", "pass"},
      {"op: sum, shape: 5x7, impl: 'k.py:total'", "pass"},
      {"graph: {inputs: {x: 8x64, r: 8x64}, nodes: [{op: add, in: [x, r]}, {op: rmsnorm}]}, impl: 'k.py:add_rmsnorm'",
       "pass"},
      // Some sums cancel, and the pad must pass on their wide tolerances.
      {"graph: {inputs: {x: 99x64}, nodes: [{op: linear, features: 64}, {op: pad, before: [1]}]}, "
       "impl: 'k.py:padded_linear'",
       "pass"},
      {"graph: {inputs: {x: 99, y: 99}, nodes: [{expr: x * x}, {expr: x * y}]}, pass: backward, "
       "impl: 'k.py:two_products_backward'",
       "pass"},
  });
  CHECK(run.code == 0);
  CHECK(run.result()["check"]["against"] == "float64");
  CHECK(run.result()["warnings"].dump().find("view") == std::string::npos);
  CHECK(run.result()["library_hash"] == sha256(file_text(project.path() / "k.py")));
  CHECK_THAT(run.result()["placement"][0]["kernel"], StartsWith("k.py:relu [numpy "));
  CHECK_THAT(run.result(1)["warnings"].dump(), ContainsSubstring("returns a view"));
  CHECK_THAT(run.out, !ContainsSubstring("chatter"));
  CHECK(!exists(project.path() / "__pycache__"));
}

TEST_CASE("a Python kernel that is wrong anywhere, or keeps its result, is wrong") {
  const CliRun run = Project().run({{relu_by("one_wrong"), "wrong", "relu[77]"},
                                    {relu_by("skips_zeros"), "wrong", "unwritten"},
                                    {relu_by("skips_last"), "wrong", "relu[999]"},
                                    {relu_by("remembers"), "wrong", "on new inputs"}});
  CHECK(run.code == 1);
}

TEST_CASE("a Python kernel that breaks the rules is an error that says how") {
  Project().run({{relu_by("widens"), "error", "returns 1000 of float64 as output 0, and the case has 1000 of float32"},
                 {relu_by("top_two"), "error", "in top_two"},
                 {relu_by("positives"), "error", "returns 2 tensors, and the case has 1"},
                 {relu_by("is_lazy"), "error", "returns a generator"},
                 {relu_by("relu_backward"), "error", "cannot take the case's inputs, which are x"},
                 {relu_by("softmax"), "error", "needs `axis`"},
                 {relu_by("changes_input"), "error", "wrote to inputs[0]"},
                 {relu_by("overruns"), "error", "past the end of outputs[0]"},
                 {relu_by("imports_later"), "error", "Python imported colorsys while k.py:imports_later was timed"},
                 {relu_by("relu", "pass: train"), "error", "cannot run `pass: train`"}});
}

TEST_CASE("an exception, a crash or a hang in Python costs that case alone") {
  const CliRun run = Project().run({{relu_by("raises"), "error", "k.py:raises raised ValueError: cannot reshape"},
                                    {relu_by("raises_later"), "error", "the seventh call"},
                                    {relu_by("exits"), "error", "SystemExit"},
                                    {relu_by("crashes"), "error", "in crashes"},
                                    {relu_by("hangs", "timeout: 1s"), "error", "timed out"},
                                    {relu_by("declines", "optional: true"), "skipped", "only even sizes"},
                                    {relu_by("relu", "dtype: bf16, optional: true"), "skipped", "NumPy has no bf16"},
                                    {relu_by("relu", "device: cuda, optional: true"), "skipped", "has no GPU"},
                                    {relu_by("relu"), "pass"}});
  CHECK_THAT(run.result()["reason"],
             ContainsSubstring("return x.reshape(7, -1)") && !ContainsSubstring("tbench_worker"));
}

TEST_CASE("what is missing is named together with the interpreter, and `optional` does not hide it") {
  const Project project;
  project.write("needs.py", "import not_installed_anywhere\n");
  project.write("broken.py", "def f(:\n");
  const std::string relu = "op: relu, shape: 8, optional: true, ";
  const CliRun run = project.run({{relu_by("rleu", "optional: true"), "error", "did you mean relu?"},
                                  {relu + "impl: 'needs.py:f'", "error", "needs the module not_installed_anywhere"},
                                  {relu + "impl: 'broken.py:f'", "error", "SyntaxError"},
                                  {relu + "impl: 'gone.py:f'", "error", "gone.py: No such file"},
                                  {relu_by("not_a_function"), "error", "is a int"},
                                  {relu_by("relu", "python: python0"), "error", "python0 is not on PATH"},
                                  {relu_by("relu", "python: ./venv/bin/python"), "error", "venv/bin/python: No such"},
                                  {relu_by("relu", "python: /bin/false"), "error", "starting /bin/false"}});
  for (const size_t index : {0, 1, 2}) CHECK_THAT(run.result(index)["reason"], ContainsSubstring(TBENCH_PYTHON));
}

TEST_CASE("a file imports its neighbours and its package, whatever it is called") {
  const Project project;
  project.write("near/json.py", "from helper import relu\n");
  project.write("near/helper.py", "def relu(x): return x * (x > 0)\n");
  project.write("pack/__init__.py", "");
  project.write("pack/inner.py", "def relu(x): return x * (x > 0)\n");
  project.write("pack/outer.py", "from .inner import relu\n");
  project.run({{"op: relu, shape: 8, impl: 'near/json.py:relu'", "pass"},
               {"op: relu, shape: 8, impl: 'pack/outer.py:relu'", "pass"}});
}

TEST_CASE("a function is held to its reference in float64, or is plainly unchecked") {
  const CliRun run = Project().run({
      {"function: 'k.py:top_two', inputs: {x: 6x50}, reference: 'k.py:top_two_reference'", "pass"},
      {"function: 'k.py:relu', inputs: {x: 500}", "pass"},
      {"function: 'k.py:nothing'", "pass"},
      {"function: 'k.py:positives', inputs: {x: 500}, reference: 'k.py:positives', feed: copy", "pass"},
      {"function: 'k.py:one_wrong', inputs: {x: 500}, reference: 'k.py:relu'", "wrong", "out0[77]"},
      {"function: 'k.py:remembers', inputs: {x: 500}, reference: 'k.py:relu'", "wrong"},
      {"function: 'k.py:skips_zeros', inputs: {x: 5000}, reference: 'k.py:relu'", "wrong"},
      {"function: 'k.py:relu', inputs: {x: 500}, reference: 'k.py:raises'", "error", "the reference raised ValueError"},
      {"function: 'k.py:relu', inputs: {x: 500}, pass: backward", "error", "numpy has no gradients"},
  });
  CHECK(run.result(0)["name"] == "top_two");
  CHECK(run.result(0)["check"]["status"] == "ok");
  CHECK(run.result(0)["check"]["against"] == "reference");
  CHECK(run.result(0)["output_shapes"] == Json::parse("[[6, 2], [6, 2], [1]]"));
  CHECK(run.result(1)["check"]["status"] == "unchecked");
  CHECK_THAT(run.out, ContainsSubstring("unchecked: the case has no `reference`"));
}

TEST_CASE("a race has short labels, and measures the deviation of unchecked functions") {
  const CliRun run = Project().run({
      {"function: ['k.py:relu', 'k.py:doubled'], inputs: {x: 500}, versus: {function: 'k.py:relu'}", "pass"},
      {"op: relu, shape: 500, impl: [auto, 'k.py:relu'], versus: {impl: auto}", "pass"},
  });
  CHECK(run.result(1)["deviation"] == 1.0);
  CHECK(run.result(3)["deviation"] == 0.0);
  CHECK(run.result(3)["name"] == "relu_impl_relu");
  CHECK_THAT(run.out, ContainsSubstring("function=doubled"));
}

TEST_CASE("a thread that never sleeps does not run in a rival's turn") {
  const Project project;
  project.write("count", std::string(8, '\0'));
  const CliRun run =
      project.run({{fmt::format("function: ['k.py:needs_idle_rival', 'k.py:leaves_a_thread_spinning'], threads: {}, "
                                "versus: {{function: 'k.py:needs_idle_rival'}}, check: false",
                                GENERATE(1, 2)),
                    "pass"}});
  CHECK(run.result(1)["speedup"].is_object());
}

TEST_CASE("`threads` and `cpus` reach the interpreter, and the collector stays on") {
  const Project project;
  const std::string describes = "function: 'k.py:describes_process'";
  project.run({{fmt::format("{}, threads: 3, cpus: {}", describes, sched_getcpu()), "pass"},
               {describes + ", env: {OPENBLAS_NUM_THREADS: 2}", "pass"},
               {"function: 'k.py:keeps_other_threads_beside_it', iterations: 20", "pass"}},
              {"--save-tensors", "saved"});
  const auto saved = [&](const char* file, int index) { return MappedNpy(project.path() / file).array().at(index); };
  CHECK(saved("saved/0/out0.npy", 0) == 1);
  CHECK(saved("saved/0/out0.npy", 1) == 3);
  CHECK(saved("saved/0/out0.npy", 2) == 1);
  CHECK(saved("saved/1/out0.npy", 1) == 2);
}

TEST_CASE("a resumed run refuses results of another version of the function or of its reference") {
  const Project project;
  const std::string kernel = "def f(x): return x * (x > 0)\n";
  project.write_suite({{"function: 'mine.py:f', inputs: {x: 8}, reference: 'plain.py:f'"}});
  const auto resume = [&](const std::string& mine, const std::string& plain) {
    project.write("mine.py", mine);
    project.write("plain.py", plain);
    return tbench_cli({"run", "suite.yaml", "--json", "out.json", "--resume"}, {.folder = project.path()});
  };
  REQUIRE(resume(kernel, kernel).code == 0);
  CHECK(resume(kernel, kernel).code == 0);
  CHECK_THAT(resume(kernel + "#", kernel).err, ContainsSubstring("another build of") && ContainsSubstring("mine.py"));
  CHECK_THAT(resume(kernel, kernel + "#").err, ContainsSubstring("plain.py was different"));
}

TEST_CASE("a plan imports the file and finds the function, and calls nothing") {
  const Project project;
  project.write_suite({{"op: relu, shape: [[8], [9]], impl: ['k.py:crashes', auto]"}, {relu_by("rleu")}});
  const CliRun plan = tbench_json({"plan", "suite.yaml"}, {.folder = project.path()});
  for (const size_t index : {0, 1, 2, 3}) CHECK(plan.result(index)["status"] == "planned");
  CHECK_THAT(plan.result(4)["reason"], ContainsSubstring("no function 'rleu'"));
}

TEST_CASE("`impl: torch` says which interpreter has no PyTorch") {
  const Project project;
  project.write("hidden/torch.py", "raise ModuleNotFoundError(name='torch')\n");
  const CliRun run = project.run(
      {{"op: relu, shape: 8, impl: torch, optional: true, env: {PYTHONPATH: hidden}", "skipped", "no module torch"}});
  CHECK_THAT(run.result()["reason"], ContainsSubstring(TBENCH_PYTHON));
}
