#include "backends/cpu/simd/schedule.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

namespace tbench::simd {
namespace {

bool has_shift(const Affine& affine) { return affine.shift != 0 || !std::signbit(affine.shift); }
bool is_constant(const Argument& argument) { return argument.kind == Argument::Kind::constant; }

struct AffineOf {
  Argument operand;
  Affine affine;
};

/// An instruction that only scales or shifts one value.
std::optional<AffineOf> as_affine(const Instruction& instruction) {
  const auto& [function, a, b, c] = instruction;
  if (function == Function::copy) return AffineOf{a, {}};
  if (function == Function::neg) return AffineOf{a, {.scale = -1}};
  if (!is_constant(a) && !is_constant(b)) return std::nullopt;
  const bool constant_last = is_constant(b);
  const Argument operand = constant_last ? a : b;
  const auto number = static_cast<float>(constant_last ? b.constant : a.constant);
  if (function == Function::add) return AffineOf{operand, {.shift = number}};
  if (function == Function::mul) return AffineOf{operand, {.scale = number}};
  if (function == Function::sub) return AffineOf{operand, constant_last ? Affine{1, -number} : Affine{-1, number}};
  return std::nullopt;
}

/// One after the other, where that regroups no arithmetic: `x * 1e30 * 1e30` must not become `x * inf`.
std::optional<Affine> composed(const Affine& first, const Affine& second) {
  if (has_shift(first) || (std::fabs(first.scale) != 1 && std::fabs(second.scale) != 1)) return std::nullopt;
  return Affine{first.scale * second.scale, second.shift};
}

/// A loop over the Program's own values, before any has a place.
struct Work {
  LoopKind kind;
  std::vector<Argument> operands;
  Affine affine;

  bool applies(Function function) const { return kind.form == LoopKind::apply && kind.function == function; }
};

/// Gives each instruction its loop, and none to an instruction whose only reader has taken it in.
class Folder {
 public:
  explicit Folder(const Program& program) : readers_(program.instructions.size()) {
    for (const int output : program.outputs) ++readers_[output];
    for (const Instruction& instruction : program.instructions) {
      for (const Argument& argument : {instruction.a, instruction.b, instruction.c}) {
        if (argument.kind == Argument::Kind::result) ++readers_[argument.index];
      }
    }
    for (const Instruction& instruction : program.instructions) work_.emplace_back(fold(instruction));
  }

  const std::vector<std::optional<Work>>& work() const { return work_; }

 private:
  Work fold(const Instruction& instruction) {
    const auto& [function, a, b, c] = instruction;
    if (const auto step = as_affine(instruction)) return fold_affine(*step);
    if (function == Function::add || function == Function::sub) {
      const LoopKind kind{function == Function::add ? LoopKind::plus_product : LoopKind::minus_product};
      if (is_product(b)) return fold_product(kind, b, a);
      if (is_product(a) && function == Function::add) return fold_product(kind, a, b);
    }
    if (function == Function::pow && b == Argument::number(2)) return {{.function = Function::mul}, {a, a}};
    std::vector operands{a, b, c};
    operands.resize(info_of(function).arity);
    return {{.function = function}, operands};
  }

  Work fold_affine(const AffineOf& step) {
    const auto affine =
        is_private(step.operand) ? composed(work_[step.operand.index]->affine, step.affine) : std::nullopt;
    if (!affine) return {{.function = Function::copy}, {step.operand}, step.affine};
    Work work = take(step.operand);
    work.affine = *affine;
    return work;
  }

  Work fold_product(const LoopKind& kind, const Argument& product, const Argument& term) {
    Work work = take(product);
    if (work.operands.size() == 1) work.operands.push_back(Argument::number(work.affine.scale));
    return {kind, {work.operands[0], work.operands[1], term}};
  }

  bool is_private(const Argument& value) const {
    return value.kind == Argument::Kind::result && readers_[value.index] == 1;
  }

  bool is_product(const Argument& value) const {
    if (!is_private(value)) return false;
    const Work& work = *work_[value.index];
    return !has_shift(work.affine) &&
           (work.applies(Function::copy) || (work.applies(Function::mul) && work.affine.scale == 1));
  }

  Work take(const Argument& value) { return *std::exchange(work_[value.index], std::nullopt); }

  std::vector<int> readers_;
  std::vector<std::optional<Work>> work_;
};

/// Gives every value a place, and uses a block of scratch again once its last reader has run.
class Placer {
 public:
  Placer(const ElementwiseTask& task, const std::vector<std::optional<Work>>& work)
      : task_(task), first_output_(task.input_dtypes.size()), first_block_(first_output_ + task.output_dtypes.size()) {
    for (const int output : task.program.outputs) ++readers_left_[key_of(Argument::result(output))];
    for (const auto& each : work) {
      if (!each) continue;
      for (const Argument& operand : each->operands) ++readers_left_[key_of(operand)];
    }
    for (size_t index = 0; index < work.size(); ++index) {
      if (work[index]) compute(index, *work[index]);
    }
    for (size_t output = 0; output < task.output_dtypes.size(); ++output) store(output);
  }

  const Schedule& schedule() const { return schedule_; }

 private:
  using Key = std::pair<Argument::Kind, int64_t>;

  static Key key_of(const Argument& value) {
    return {value.kind, is_constant(value) ? std::bit_cast<int64_t>(value.constant) : value.index};
  }

  void compute(int instruction, const Work& work) {
    Stage stage{.kind = work.kind, .affine = work.affine};
    for (const Argument& operand : work.operands) stage.operands.push_back(place_of(operand));
    for (const Argument& operand : work.operands) release(operand);
    stage.result = place_for_result(instruction);
    places_[key_of(Argument::result(instruction))] = stage.result;
    schedule_.stages.push_back(stage);
  }

  void store(size_t output) {
    const Place from = place_of(Argument::result(task_.program.outputs[output]));
    const Place to = first_output_ + output;
    const DType dtype = task_.output_dtypes[output];
    if (from == to) return;
    schedule_.stages.push_back(
        {{.form = is_stored_as_float(dtype) ? LoopKind::apply : LoopKind::narrow, .dtype = dtype}, {from}, to});
  }

  /// Only the last instruction may write straight to an output, which an earlier one could not know to be unread.
  Place place_for_result(int instruction) {
    const Program& program = task_.program;
    const size_t output = std::ranges::find(program.outputs, instruction) - program.outputs.begin();
    const bool direct = instruction + 1 == program.instructions.size() && output < program.outputs.size() &&
                        is_stored_as_float(task_.output_dtypes[output]);
    return direct ? first_output_ + output : free_block();
  }

  Place place_of(const Argument& value) {
    const auto [entry, first_use] = places_.try_emplace(key_of(value));
    if (first_use) entry->second = is_constant(value) ? new_block(value.constant) : load(value.index);
    return entry->second;
  }

  Place load(int input) {
    const DType dtype = task_.input_dtypes[input];
    if (is_stored_as_float(dtype)) return input;
    schedule_.stages.push_back({{.form = LoopKind::widen, .dtype = dtype}, {input}, free_block()});
    return schedule_.stages.back().result;
  }

  void release(const Argument& value) {
    const Place place = places_.at(key_of(value));
    if (--readers_left_[key_of(value)] == 0 && !is_constant(value) && place >= first_block_) free_.push_back(place);
  }

  Place free_block() {
    if (free_.empty()) return new_block(0);
    const Place place = free_.back();
    free_.pop_back();
    return place;
  }

  Place new_block(double fill) {
    schedule_.scratch.push_back(fill);
    return first_block_ + schedule_.scratch.size() - 1;
  }

  const ElementwiseTask& task_;
  Place first_output_;
  Place first_block_;
  std::map<Key, int> readers_left_;
  std::map<Key, Place> places_;
  std::vector<Place> free_;
  Schedule schedule_;
};

}  // namespace

Schedule schedule_of(const ElementwiseTask& task) { return Placer(task, Folder(task.program).work()).schedule(); }

}  // namespace tbench::simd
