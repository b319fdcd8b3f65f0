// Single entries of `env`: in sweeps, flags and `versus`.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "suite/loading.hpp"

namespace tbench::test {
namespace {

Texts envs_of(const std::vector<Case>& cases) {
  Texts all;
  for (const Case& one : cases) all.push_back(one.params.mapping("env").json().dump());
  return all;
}

}  // namespace

TEST_CASE("lists under env are a sweep with the ids of whole mappings") {
  const auto cases = cases_from("{command: x, env: {A: [1, 2], C: 0, B: [3, 4]}}");
  CHECK(each(cases, &Case::name) == Texts{"command_A_1_B_3", "command_A_1_B_4", "command_A_2_B_3", "command_A_2_B_4"});
  CHECK(cases[1].id == case_from("{command: x, env: {A: 1, B: 4, C: 0}}").id);
  CHECK(case_from(cases[1].reproduce).id == cases[1].id);
  CHECK(cases_from("{command: x, env: [{A: 1}, {A: 2}]}")[0].name == "command_env_A=1");
}

TEST_CASE("a flag replaces one entry and keeps the others") {
  CHECK(envs_of(cases_of("cases: [{command: x, env: {A: [1, 2], B: 3}}]", setting("env.A", "[7, 8]"))) ==
        Texts{R"({"A":"7","B":"3"})", R"({"A":"8","B":"3"})"});
  CHECK(envs_of(cases_of("defaults: {env: [{A: 1}, {A: 2}]}\ncases: [{command: x}]", setting("env.A", "7"))) ==
        Texts{R"({"A":"7"})"});
  CHECK(envs_of(cases_of("cases: [{command: x}]", setting("env.A", "7"))) == Texts{R"({"A":"7"})"});
  CHECK_THAT(refusal_of_file("cases: [{command: x}]", setting("dims.n", "7")),
             Catch::Matchers::ContainsSubstring("no case here takes `dims`"));
}

TEST_CASE("versus on one entry races the cases that agree in the others") {
  const std::string suite =
      "cases: [{command: x, env: {A: [1, 2], B: [3, 4]}, versus: {env.A: 1}, max_regression: 5%}]";
  const auto cases = cases_of(suite);
  CHECK(cases[2].versus->control == cases[0].id);
  CHECK(cases[3].versus->control == cases[1].id);
  CHECK(cases[3].versus->label == "env.A=2");
  CHECK(cases[3].versus->group == "command_B_4");
  CHECK(each(cases_from(cases[3].reproduce), &Case::id) == Texts{cases[1].id, cases[3].id});
  CHECK_FALSE(cases_of(suite, setting("env.A", "5"))[0].versus);
  CHECK(cases_of(suite, setting("env.B", "5"))[1].versus);
}

TEST_CASE("a variable in a swept entry or its control stays hidden") {
  setenv("SOME_TOKEN", "hunter2hunter2", 1);
  const auto cases = cases_from(R"({command: x, env: {A: ["${SOME_TOKEN}", b]}, versus: {env.A: "${SOME_TOKEN}"}})");
  unsetenv("SOME_TOKEN");
  for (const Case& one : cases) {
    CHECK((one.id + one.name + one.reproduce + one.versus->label).find("hunter") == std::string::npos);
    CHECK(one.written_env.mapping("versus").text("env.A") == "${SOME_TOKEN}");
  }
}

TEST_CASE("too many combinations of entries are refused before they are made") {
  std::string entries;
  for (int index = 0; index < 40; ++index) entries += fmt::format("A{}: [1, 2], ", index);
  CHECK_THAT(refusal_of({.cases = {"{command: x, env: {" + entries + "}}"}}),
             Catch::Matchers::ContainsSubstring("past the limit"));
}

}  // namespace tbench::test
