#include "run/supervisor/worker_handle.hpp"

#include <sys/personality.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "run/messages.hpp"
#include "run/process/output_text.hpp"
#include "run/supervisor/interrupts.hpp"
#include "run/version.hpp"

namespace tbench {
namespace {

/// A host that is cut off never answers, and must not cost each case its whole `timeout`.
constexpr Seconds kStartTimeout{60};
/// For a worker that is told to end between requests, and then for one that is sent SIGTERM.
constexpr Seconds kExitTimeout{5};
constexpr Seconds kSignalGrace{3};

/// While it lives, the programs that this thread starts get no random addresses.
class FixedAddresses {
 public:
  FixedAddresses() { personality(usual_ | ADDR_NO_RANDOMIZE); }
  ~FixedAddresses() { personality(usual_); }

 private:
  static constexpr unsigned long kOnlyAsk = 0xffffffff;
  int usual_ = personality(kOnlyAsk);
};

ProcessSpec process_spec(const WorkerSpec& spec, int socket) {
  ProcessSpec process{.arguments = launcher_for(spec.job, spec.environment),
                      .descriptors = {{STDIN_FILENO, socket}, {STDOUT_FILENO, socket}}};
  if (process.arguments.empty()) {
    process.environment = spec.environment;
  } else {
    process.environment = environment_for_launcher(spec.environment);
    process.environment["SLURM_OVERLAP"] = "1";  // the hosts' launchers are job steps that run at once
  }
  process.arguments.insert(process.arguments.end(), {program_file(), "worker", std::to_string(total_ranks(spec.job))});
  return process;
}

}  // namespace

Worker::Worker(WorkerSpec spec) : spec_(std::move(spec)), time_left_(spec_.timeout + spec_.grace) {
  throw_if_interrupted();
  Channel channel = two_way_channel();
  ProcessTree::Listeners listeners{.mask = Mask(spec_.secrets)};
  if (spec_.echo) listeners.masked = [](std::string_view output) { write_all(STDERR_FILENO, output); };
  std::optional<FixedAddresses> fixed_addresses;
  if (spec_.fixed_addresses && !is_launched(spec_.job)) fixed_addresses.emplace();
  process_.emplace(process_spec(spec_, channel.theirs.get()),
                   kSignalGrace + (is_launched(spec_.job) ? Seconds(0) : spec_.grace), std::move(listeners));
  channel.theirs.close();
  socket_ = std::move(channel.ours);
  greet();
}

Worker::~Worker() { end(spec_.grace + (busy_ ? Seconds(0) : kExitTimeout)); }

void Worker::allow(Seconds timeout) {
  spec_.timeout = timeout;
  time_left_ = timeout + spec_.grace;
}

void Worker::greet() {
  const std::optional<Json> version = receive(now() + kStartTimeout);
  if (!version) {
    end(Seconds(0));
    throw Error("the worker did not start within {:g} s{}", kStartTimeout.count(), process_->last_lines());
  }
  if (*version != tbench_version()) {
    throw Error("the worker is tbench {}, and this is {}; install one release on every host", version->dump(),
                tbench_version());
  }
  started_ = true;
}

Json Worker::ask(std::string_view request, Json arguments) {
  if (!alive()) throw Error("the worker has ended");
  const Moment deadline = now() + time_left_;
  busy_ = true;
  if (spec_.frozen_when_idle) process_->thaw();
  send_request(socket_.get(), {{"request", request}, {"arguments", std::move(arguments)}});
  std::optional<Json> reply = receive(deadline);
  time_left_ = deadline - now();
  if (reply && spec_.frozen_when_idle) process_->freeze();
  if (reply) return std::move(*reply);
  end(Seconds(0));
  throw Error("timed out after the `timeout` of {:g} s{}", spec_.timeout.count(), process_->last_lines());
}

std::optional<Json> Worker::receive(Moment deadline) {
  std::optional<std::string> text;
  while (!(text = take_message(received_))) {
    const auto ready = wait_for_any({interrupt_descriptor(), socket_.get(), process_->end_descriptor()}, deadline);
    throw_if_interrupted();
    if (!ready) return std::nullopt;
    if (ready != socket_.get() || !read_some(socket_.get(), received_)) explain_death();
  }
  Json message = Json::parse(*text);
  // The other ranks of one that failed may wait for it for ever.
  busy_ = !message.contains("reply") && total_ranks(spec_.job) > 1;
  if (message.contains("reply")) return std::move(message["reply"]);
  if (busy_) end(Seconds(0));
  if (message.contains("unsupported")) throw Unsupported("{}", message["unsupported"].get<std::string>());
  throw Error("{}", message.at("error").get<std::string>());
}

void Worker::explain_death() {
  end(kExitTimeout);
  const Exit exit = Exit::from_wait_status(process_->report().wait_status);
  if (!is_launched(spec_.job)) {
    throw Error("the worker {}{}{}", exit.text(), exit.signal == SIGKILL ? ", as happens when memory runs out" : "",
                process_->last_lines());
  }
  // Open MPI gives the cause first, and then a page of advice.
  if (!started_) throw Error("mpiexec could not start the worker:{}", first_lines_of(process_->tail()));
  throw Error("a rank died, and mpiexec {}{}", exit.text(), process_->last_lines());
}

void Worker::end(Seconds patience) {
  if (!alive()) return;
  if (spec_.frozen_when_idle) process_->thaw();
  shutdown(socket_.get(), SHUT_WR);
  wait_for_any({process_->end_descriptor()}, now() + patience);
  process_->stop();
  socket_.close();
}

}  // namespace tbench
