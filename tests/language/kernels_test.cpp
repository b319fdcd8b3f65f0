#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "cpu/loaded.hpp"
#include "cpu/spoilt.hpp"
#include "support/cli.hpp"
#include "support/language_models.hpp"
#include "support/real_data.hpp"

namespace tbench::test {
namespace {

TEST_CASE("packed weights, decoders and int8 are right with each instruction set") {
#ifdef __x86_64__
  const std::string isa = GENERATE("sse41", "avx2", "avx2_vnni", "avx512", "auto");
#else
  const std::string isa = "auto";
#endif
  const ScratchFolder folder;
  Json suite = Json::parse(R"({"defaults": {"method": "plain", "repeats": 1, "iterations": 2, "max_error": "off"}})");
  suite["defaults"].update({{"isa", isa}, {"threads", isa == "auto" ? 2 : 1}});
  for (const auto& cases : {packed_linear_cases(), language_cases(folder)}) {
    for (const std::string& keys : cases) suite["cases"].push_back(Json::parse(keys));
  }
  for (const std::string& keys : eight_bit_cases()) {
    Json& one = suite["cases"].emplace_back(Json::parse(keys));
    one["dtype"] = "int8";
    for (const char* key : {"kernel", "stride"}) {  // a suite could take such a list for a sweep
      if (one.contains(key) && one[key].size() == 2) one[key] = shape_text(one[key].get<Shape>());
    }
  }
  const CliRun run = run_suite_text(suite.dump());
  INFO(run.text());
  REQUIRE(run.code == 0);
  for (const Json& result : run.json["cases"]) CHECK(result["check"]["conclusive"] == true);
}

TEST_CASE("packed weights are right on real data") {
  Random random(1);
  for (const std::string& keys : packed_linear_cases()) {
    Loaded loaded(case_params(keys));
    const SourceValues seeded = loaded.values;
    for (const std::string_view kind : kDataKinds) {
      INFO(keys << kind);
      const HostTensor x = real_data(kind, loaded.graph.tensors[0], seeded(0), random);
      loaded.values = [&](TensorId source) { return source == 0 ? x : seeded(source); };
      loaded.executable->load(loaded.values);
      CHECK(loaded.check() == "ok");
    }
  }
}

TEST_CASE("one element that is off, in any tensor of a decoder or a quantised product, is wrong") {
  const ScratchFolder folder;
  for (const Params& params : {case_params(language_cases(folder)[1]), case_params(packed_linear_cases()[4]),
                               case_params(eight_bit_cases()[3], R"({"dtype": "i8"})")}) {
    Loaded loaded(params);
    for (const Node& node : loaded.graph.nodes) {
      if (node.op->is_public() || node.is(OpKind::broadcast)) continue;
      INFO(node.name);
      Spoilt spoilt(loaded.graph, *loaded.executable, [](size_t, TensorId, HostTensor& values) {
        const double first = values[0];
        values.set(0, is_float(values.dtype()) ? first + 0.002 * (1 + std::fabs(first)) : first + (first > 0 ? -2 : 2));
      });
      spoilt.only = node.outputs.back();
      loaded.executable->load(loaded.values);
      CHECK_THAT(check_executable(loaded.graph, spoilt, loaded.values).failure.value_or(""),
                 Catch::Matchers::ContainsSubstring(node.name + (node.outputs.size() > 1 ? ".codes[" : "[")));
    }
  }
}

TEST_CASE("a race shows what each type of weights costs") {
  const CliRun run =
      run_suite_text(R"(cases: [{op: linear, shape: 8x256, features: 64, weights: [f32, bf16, int8, int4],
      versus: {weights: f32}, threads: 1, method: plain, iterations: 30, max_error: off}])");
  INFO(run.text());
  // Uniform weights are off by a step / sqrt(12), and the input's rounding adds to that of int8.
  using Catch::Matchers::WithinRel;
  CHECK_THAT(run.result(1)["deviation"].get<double>(), WithinRel(0.0015, 0.3));
  CHECK_THAT(run.result(2)["deviation"].get<double>(), WithinRel(0.0053, 0.3));
  CHECK_THAT(run.result(3)["deviation"].get<double>(), WithinRel(0.065, 0.3));
}

TEST_CASE("an int8 ResNet's values neither die out nor pile up at the end of the range") {
  Loaded resnet(case_params(R"({"model": "resnet50", "batch": 1, "image": 33, "classes": 200, "dtype": "i8"})"));
  resnet.executable->run(1);
  const std::vector<float> scores = resnet.output();
  CHECK(std::set(scores.begin(), scores.end()).size() > 40);
  CHECK(std::ranges::count(scores, 127) < 20);
}

}  // namespace
}  // namespace tbench::test
