#include "check/shortcuts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <utility>
#include "base/random.hpp"

namespace tbench {
namespace {

using Inputs = std::map<TensorId, HostTensor>;

/// Changes a few elements to other ordinary numbers: too few for a kernel that glances at its output to notice.
void spoil_outputs(const Graph& graph, Executable& executable, Random& random) {
  for (const TensorId output : graph.outputs) {
    HostTensor values = executable.output(output);
    for (int spoilt = 0; spoilt < 3; ++spoilt) {
      const int64_t index = random.below(values.elements());
      const double value = values[index];
      const double other = std::fabs(value) > 1 && std::isfinite(value) ? -value : 2 + spoilt;
      values.set(index, is_float(values.dtype()) ? other : value == 0);
    }
    executable.write(output, values);
  }
}

/// The inputs that a kernel may keep nothing of, each in another order, which keeps them within an op's domain.
Inputs other_inputs(const Graph& graph, const SourceValues& sources) {
  Inputs inputs;
  for (const TensorId source : graph.sources()) {
    if (graph.may_be_packed(source)) continue;
    HostTensor values = sources(source);
    if (std::ranges::count(values.bytes(), std::byte{0}) == values.bytes().size())
      values = seeded_values(graph.tensors[source], 0);
    const HostTensor& rotated = inputs[source] = HostTensor(values.dtype(), values.shape());
    std::ranges::rotate_copy(values.bytes(), values.bytes().begin() + values.elements() / 3 * size_of(values.dtype()),
                             rotated.bytes().begin());
  }
  return inputs;
}

/// Every float changes, and its sign and rank do not: an honest kernel's branches go as they went before. Integers
/// could leave their range that way, so they move on by `shift` places.
Inputs changed_by(Inputs inputs, float factor, int64_t shift) {
  for (auto& [input, values] : inputs) {
    const HostTensor old = std::exchange(values, HostTensor(values.dtype(), values.shape()));
    const bool scales = is_float(old.dtype());
    for (int64_t index = 0; index < old.elements(); ++index)
      values.set(index, scales ? old[index] * factor : old[(index + shift) % old.elements()]);
  }
  return inputs;
}

void write_all(Executable& executable, const Inputs& inputs) {
  for (const auto& [input, values] : inputs) executable.write(input, values);
}

/// Times pairs of calls, on inputs that are new and on the same again. Both follow a write, so the caches favour
/// neither.
std::optional<std::string> compare_new_and_repeated(Executable& executable, const Inputs& inputs, Random& random,
                                                    const OnAnyRank& on_any_rank) {
  constexpr int kRounds = 16;
  constexpr int kEnoughEvenRounds = 3;  // noise would have to slow nearly every new call, and spare its twin
  constexpr double kMuchSlower = 1.5;
  constexpr double kClockNoise = 100e-9;
  constexpr double kLongerThanNoise = 20e-3;
  Steps steps(executable);
  const size_t kernel = executable.plan().steps.size() - 1;
  const auto time_after_writing = [&](const Inputs& values) {
    write_all(executable, values);
    for (size_t step = 0; step < kernel; ++step) steps.run_step(step);  // the copies of `feed: copy`
    return steps.run_step(kernel);
  };
  double fastest_new = INFINITY;
  double fastest_repeated = INFINITY;
  for (int round = 1, even_rounds = 0; round <= kRounds; ++round) {
    const Inputs values = changed_by(inputs, 1 - round / 64.0F, round);
    const double on_new = time_after_writing(values);
    // Some caches fill on a second sight. The count varies, so as not to fall in with a kernel's own slow calls.
    for (int64_t calls = 1 + random.below(round < 3 ? 1 : 3); calls > 0; --calls) executable.run(1);
    const double on_repeated = time_after_writing(values);
    if (!on_any_rank(on_new > kMuchSlower * on_repeated + kClockNoise))
      even_rounds += on_any_rank(on_repeated > kLongerThanNoise) ? kEnoughEvenRounds : 1;
    if (even_rounds >= kEnoughEvenRounds) return std::nullopt;
    fastest_new = std::min(fastest_new, on_new);
    fastest_repeated = std::min(fastest_repeated, on_repeated);
  }
  return fmt::format(
      "the kernel takes {:.4g} us on new inputs and {:.4g} us on the same ones again, so it seems to cache its "
      "results, and timing it would not measure its work",
      fastest_new * 1e6, fastest_repeated * 1e6);
}

}  // namespace

std::optional<std::string> find_shortcut(const Graph& graph, Executable& executable, const SourceValues& sources,
                                         CheckOptions options, const OnAnyRank& on_any_rank) {
  options.poisons = false;
  Random random(1);

  const std::vector<size_t> right = output_fingerprints(graph, executable);
  spoil_outputs(graph, executable, random);
  executable.run(1);
  if (on_any_rank(output_fingerprints(graph, executable) != right)) {
    // A kernel that adds in any order may differ too, so the reference decides.
    spoil_outputs(graph, executable, random);
    const auto failure = check_executable(graph, executable, sources, options).failure;
    if (on_any_rank(failure.has_value()))
      return "the kernel does not overwrite what its output held before: " + failure.value_or("on another rank");
  }

  const Inputs inputs = other_inputs(graph, sources);
  const Inputs smaller = changed_by(inputs, 0.625F, 0);
  write_all(executable, smaller);
  const SourceValues changed = [&](TensorId id) { return smaller.contains(id) ? smaller.at(id) : sources(id); };
  const auto failure = check_executable(graph, executable, changed, options).failure;
  if (on_any_rank(failure.has_value())) return "on new inputs, " + failure.value_or("another rank is wrong");

  return compare_new_and_repeated(executable, inputs, random, on_any_rank);
}

}  // namespace tbench
