#include "backends/kernel_choice.hpp"

#include <fmt/ranges.h>

#include "backends/candidates.hpp"
#include "base/error.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

std::string_view name_of(DeviceKind device) { return device == DeviceKind::cpu ? "the CPU" : "a GPU"; }

}  // namespace

KernelChoice::KernelChoice(DeviceKind device, const std::string& impl) : device_(device) {
  std::vector<std::string_view> names{"auto"};
  for (const SupplierInfo& info : kSuppliers) {
    if (info.device != device) continue;
    names.push_back(info.name);
    if (info.name == impl) wanted_ = info.supplier;
  }
  if (!wanted_ && impl != "auto")
    throw Unsupported("`impl: {}` is not for {}; use {} or path/lib.so:symbol", impl, name_of(device),
                      fmt::join(names, ", "));
}

std::optional<Supplier> KernelChoice::lower(const Graph& graph, const Node& node,
                                            const std::function<bool(size_t)>& try_lower) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < kCandidates.size(); ++row) {
    if (kCandidates[row].device == device_ && kCandidates[row].kind == node.kind()) rows.push_back(row);
  }
  if (rows.empty()) throw Unsupported("{} has no kernel for {}", name_of(device_), node.op->name);
  const auto is_another = [&](size_t row) { return kCandidates[row].supplier != wanted_; };
  const auto takes_all = [&](size_t row) { return !is_another(row) && !kCandidates[row].is_partial; };
  if (std::ranges::any_of(rows, takes_all)) std::erase_if(rows, is_another);
  for (const size_t row : rows) {
    if (!try_lower(row)) continue;
    record(graph, node, kCandidates[row].supplier);
    return std::nullopt;
  }
  return kCandidates[rows.back()].supplier;
}

void KernelChoice::record(const Graph& graph, const Node& node, Supplier supplier) {
  if (!wanted_ || !node.timed || supplier == Supplier::anyone) return;
  if (supplier == wanted_) {
    wanted_is_timed_ |= !node.is_scaffolding;
    return;
  }
  if (!node.is_scaffolding && first_lacking_.empty()) first_lacking_ = node.op->name;
  if (flops_of(graph, node) > 0) stand_ins_[supplier].insert(node.op->name);
}

std::optional<std::string> KernelChoice::finish() const {
  if (!wanted_is_timed_ && !first_lacking_.empty())
    throw Unsupported("`impl: {}` has no kernel for {}; use `impl: auto`", name_of(*wanted_), first_lacking_);
  if (stand_ins_.empty()) return std::nullopt;
  std::vector<std::string> parts;
  parts.reserve(stand_ins_.size());
  for (const auto& [supplier, ops] : stand_ins_)
    parts.push_back(fmt::format("{} for {}", name_of(supplier), fmt::join(ops, ", ")));
  return fmt::format("`impl: {}` lacks some ops, so the time includes {}", name_of(*wanted_),
                     fmt::join(parts, ", and "));
}

}  // namespace tbench
