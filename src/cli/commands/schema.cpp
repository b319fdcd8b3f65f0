#include "cli/commands/schema.hpp"

#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "results/result_json.hpp"
#include "suite/keys/schema.hpp"

namespace tbench {

Command schema_command() {
  const auto subject = std::make_shared<std::string>();
  return {
      .name = "schema",
      .help = "Print the JSON Schema of suites, from which editors complete them, or of results.",
      .examples = {"tbench schema suite > tbench.schema.json", "tbench schema results"},
      .options = {{"WHAT", subject.get(), "WHAT", "The kind of file", {"suite", "results"}, true}},
      .run =
          [subject] {
            fmt::print("{}\n", json_text(*subject == "suite" ? suite_schema() : results_schema(), kEveryLevel));
            return 0;
          },
  };
}

}  // namespace tbench
