// Fusion, work in place and the reuse of memory, on graphs that nobody thought of.
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "base/random.hpp"
#include "cpu/loaded.hpp"
#include "cpu/random_cases.hpp"
#include "support/op_cases.hpp"

using namespace tbench;

TEST_CASE("random graphs agree with the reference, fused or not, and again in a second iteration") {
  Random random(2026);
  for (int round = 0; round < 200; ++round) {
    const bool half = round >= 150 && test::trains_in("bf16");
    const Json keys{{"graph", test::random_graph(random, 4)},
                    {"dtype", half ? "bf16" : "f32"},
                    {"pass", std::array{"forward", "backward", "train"}[round % 3]},
                    {"layout", round % 4 == 0 ? "nchw" : "nhwc"}};
    const bool fuse = round % 5 != 0;
    INFO(keys.dump() << " fuse " << fuse);
    test::Loaded loaded(test::case_params(keys.dump()), {.fuse = fuse});
    REQUIRE(loaded.check() == "ok");
    const std::vector<float> checked = loaded.output(loaded.graph.outputs.size() - 1);
    if (loaded.graph.pass == Pass::train) loaded.executable->load(loaded.values);
    loaded.executable->run(1);
    CHECK(loaded.output(loaded.graph.outputs.size() - 1) == checked);
  }
}
