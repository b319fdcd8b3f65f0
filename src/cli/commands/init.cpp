#include "cli/commands/init.hpp"

#include <filesystem>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"

namespace tbench {
namespace {

constexpr std::string_view kStarter =
    R"(# A tbench suite. `tbench plan FILE` shows its cases, and `tbench run FILE` checks, times and gates them.
# `tbench ops` lists what a case can run, and `tbench ops conv2d` every key of such a case.
name: starter

# These apply to every case that takes the key. A case's own value wins, and --set wins over both.
defaults:
  threads: 1
  max_error: 5%   # a case fails when its repeats are further apart than this

cases:
  # A list is a sweep, and sweeps multiply: these are two cases.
  - {op: matmul, m: [256, 512], n: 256, k: 256}

  # The keys of a row of `each` vary together.
  - op: conv2d
    kernel: 3
    padding: same
    each:
      - {shape: 1x64x56x56, filters: 64}
      - {shape: 1x128x28x28, filters: 128}

  # `versus` times the variants in turns, and reports each one's speed-up over this one.
  - expr: sigmoid(x) * y + 1
    shape: 128x128
    fuse: [false, true]
    versus: {fuse: false}

  # One part of a network, on a GPU if there is one.
  # - {model: resnet50, batch: 8, part: layer3, device: auto}

  # A program of your own that prints its throughput.
  # - name: training
  #   command: python train.py --steps 100
  #   metric: {regex: '([0-9.]+) images/sec', unit: images/sec}
  #   limit: {min: 500}
)";

int init(const std::string& file) {
  if (file == "-") {
    fmt::print("{}", kStarter);
    return 0;
  }
  std::error_code absent;
  if (std::filesystem::exists(file, absent) && !is_stream(file)) {
    throw UsageError("{} already exists, and was not changed; name another file, as in `tbench init other.yaml`", file);
  }
  check_writable(file);
  write_file(file, kStarter);
  fmt::print(stderr, "Wrote {0}. Run it with `tbench run {0}`.\n", file);
  return 0;
}

}  // namespace

Command init_command() {
  const auto file = std::make_shared<std::optional<std::string>>();
  return {
      .name = "init",
      .help = "Write a commented starter suite.",
      .examples = {"tbench init  # writes suite.yaml", "tbench init benchmarks/nightly.yaml"},
      .options = {{"FILE", file.get(), "FILE", "Where to write it, or - for stdout; suite.yaml by default"}},
      .run = [file] { return init(file->value_or("suite.yaml")); },
  };
}

}  // namespace tbench
