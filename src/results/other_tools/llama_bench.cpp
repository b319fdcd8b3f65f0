#include <algorithm>

#include "base/case_id.hpp"
#include "base/text.hpp"
#include "base/utc.hpp"
#include "results/other_tools/readers.hpp"

namespace tbench::other_tools {
namespace {

struct LlamaTest {
  std::string build_commit, cpu_info, gpu_info, backends, model_type, test_time;
  int64_t n_prompt = 0, n_gen = 0, n_depth = 0;
  std::optional<int64_t> n_threads;
  std::optional<double> avg_ts;
  std::vector<double> samples_ts;

  static void fields(auto& self, auto&& field) {
    field("build_commit", self.build_commit);
    field("cpu_info", self.cpu_info);
    field("gpu_info", self.gpu_info);
    field("backends", self.backends);
    field("model_type", self.model_type);
    field("test_time", self.test_time);
    field("n_prompt", self.n_prompt);
    field("n_gen", self.n_gen);
    field("n_depth", self.n_depth);
    field("n_threads", self.n_threads);
    field("avg_ts", self.avg_ts);
    field("samples_ts", self.samples_ts);
  }

  /// As llama-bench's own table has it, but for the spaces.
  std::string title() const {
    std::string text = n_prompt > 0 ? fmt::format("pp{}", n_prompt) : "";
    if (n_gen > 0) text += fmt::format("{}tg{}", text.empty() ? "" : "+", n_gen);
    return n_depth > 0 ? fmt::format("{}@d{}", text, n_depth) : text;
  }
};

/// Whether a key is a setting, other than those in every id.
bool is_llama_setting(std::string_view key) {
  constexpr std::string_view kOthers[] = {"build_number", "model_",   "avg_",  "stddev_", "samples_",
                                          "test_",        "n_prompt", "n_gen", "n_depth"};
  return std::ranges::none_of(kOthers, [&](std::string_view start) { return key.starts_with(start); });
}

std::string fit_for_id(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '/' || c == '#' || c == ' '; }, '_');
  return text;
}

}  // namespace

Results read_llama_bench(const Json& json) {
  const Json rows = json.is_array() ? json : Json::array({json});
  const auto tests = json_as<std::vector<LlamaTest>>(rows);
  const LlamaTest& first = tests.front();
  Results results{.started = as_utc(first.test_time),
                  .machine = Params({{"cpu", first.cpu_info}, {"gpu", first.gpu_info}, {"backends", first.backends}})};
  const bool is_one_build = std::ranges::count(tests, first.build_commit, &LlamaTest::build_commit) == tests.size();
  if (is_one_build && !first.build_commit.empty() && first.build_commit != "unknown")
    results.revision = {.commit = first.build_commit};

  // As in its own table, a setting is named only where it varies: each release adds some.
  std::vector<std::string> varying;
  for (const auto& item : rows[0].items()) {
    const auto differs = [&](const Json& row) { return row.value(item.key(), Json()) != item.value(); };
    if (is_llama_setting(item.key()) && std::ranges::any_of(rows, differs)) varying.push_back(item.key());
  }
  for (size_t row = 0; row < tests.size(); ++row) {
    const LlamaTest& test = tests[row];
    if (test.title().empty()) throw Error("test {} has neither \"n_prompt\" nor \"n_gen\"", row + 1);
    if (test.samples_ts.empty() && !test.avg_ts) throw Error("test {} has no \"avg_ts\"", row + 1);
    Result& result = results.cases.emplace_back(
        measured_case(std::string(trimmed(test.model_type + ' ' + test.title())),
                      test.samples_ts.empty() ? std::vector{*test.avg_ts} : test.samples_ts, "tokens/sec"));
    result.id = id_with(test.title(), "model", fit_for_id(test.model_type));
    for (const std::string& key : varying) {
      const Json value = rows[row].value(key, Json());
      const std::string text = fit_for_id(value.is_string() ? value.get<std::string>() : json_text(value));
      result.id = id_with(result.id, key, text);
      result.name += fmt::format(" {}={}", key, text);
    }
    result.params = Params().with("model", test.model_type);
    result.work.threads = test.n_threads;
  }
  return results;
}

}  // namespace tbench::other_tools
