// Results that are accepted must be accepted again once written, and must give every report.
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.hpp"
#include "report/page/data.hpp"
#include "report/report.hpp"
#include "results/history/skim.hpp"
#include "results/result_json.hpp"

namespace {

using namespace tbench;

void write_all(const Report& report) {
  const Document document = document_of(report);
  terminal_text(document, true);
  for (const auto format : {json_report, csv_report, markdown_report}) format(report);
  if (report.is_plan) return;
  junit_report(report);
  page_data(report, document);
  for (const auto format : {autotest_report, tf_report, trace_report}) format(report);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  SavedRun run;
  std::optional<Comparison> comparison;
  try {
    skimmed_results(std::string(data, size));
    run = run_from_text({data, size}, "input");
    if (run.baseline && !is_plan(run.results)) comparison = compare_with(*run.baseline, run.results);
  } catch (const UsageError&) {
    return 0;
  }
  const Report report{
      .results = &run.results, .comparison = comparison ? &*comparison : nullptr, .is_plan = is_plan(run.results)};
  run_from_text(json_report(report), "output");
  write_all(report);
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t capacity);

/// A changed byte seldom leaves JSON whole, so half of the time a whole value is replaced.
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  static const Json kValues =
      Json::parse(R"([null, 0, -1, 1, 1e308, -1e308, 1e-320, 9223372036854775807, true, "", [], {},
                                              "pass", "fail", "noisy", "wrong", "error", "skipped", "planned", "higher"])");
  std::minstd_rand random(seed);
  Json json = Json::parse(data, data + size, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded() || random() % 2 == 0) return LLVMFuzzerMutate(data, size, capacity);

  Json* value = &json;
  while (value->is_structured() && !value->empty() && random() % 16 != 0) {
    value = &*std::next(value->begin(), random() % value->size());
  }
  *value = kValues[random() % kValues.size()];
  return json.dump().copy(data, capacity);
}
