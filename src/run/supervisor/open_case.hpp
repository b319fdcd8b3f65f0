#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "results/result.hpp"
#include "run/supervisor/host.hpp"
#include "run/supervisor/worker_handle.hpp"
#include "suite/case.hpp"

namespace tbench {

/// What the command line adds to a case's keys.
struct CaseSettings {
  bool profile = false;
  bool verbose = false;
  /// Empty unless tensors are saved.
  std::filesystem::path tensor_folder;
  /// The run that this one is gated against, whose algorithms the cases use again.
  const Results* baseline = nullptr;
  /// Those of one case, by node.
  std::map<std::string, std::string> algorithms;
  /// Other variants are open at the same time.
  bool has_rivals = false;
};

/// A case whose worker has built and checked it, and sleeps until it is asked to time it.
/// Whatever goes wrong becomes the result's status and reason, and closes the case. Only Interrupted is thrown.
class OpenCase {
 public:
  /// Several `hosts` make one job. `figures` are the cases that take their values from a command's runs, `one` first.
  OpenCase(const Case& one, std::span<const Host> hosts, CaseSettings settings,
           std::span<const Case* const> figures = {});
  /// The closed case of one of those figures, once `command` is finished. It has a `reason` unless it is fit for a
  /// verdict.
  OpenCase(const Case& one, const OpenCase& command, size_t figure);

  bool is_open() const { return worker_ != nullptr; }
  /// Of a tensor case, on all its hosts.
  int ranks() const { return ranks_; }
  /// See Worker::ask. Nothing if the case is closed, or if this closed it.
  std::optional<Json> ask(std::string_view request, const Json& arguments);

  /// After a turn: makes sure that none of the case's threads runs on, or else warns of it.
  void rest();

  /// Sends "measure" or "end_rounds", and keeps the measurement of the reply.
  void take_timing(std::string_view request, const Json& arguments);
  /// Checks a tensor case again, or tears a command down, and closes the case. False unless it is fit for a verdict.
  bool finish();

  /// While the case is open it has its `params`, `work`, `unit` and `better`, and awaits its `measurement`.
  Result result;

 private:
  void prepare_tensors(const Case& one, const std::vector<Slots>& job);
  void set_up_command(const Case& one, const std::vector<Slots>& job, std::span<const Case* const> figures);
  void tear_down_command();
  void take_check(const std::optional<Json>& reply);

  CaseSettings settings_;
  int ranks_ = 1;
  bool awaits_idle_threads_ = false;  ///< since its worker cannot be frozen
  std::vector<Result> figures_;       ///< as the worker gave them
  std::unique_ptr<Worker> worker_;
};

}  // namespace tbench
