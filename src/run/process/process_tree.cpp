#include "run/process/process_tree.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "run/process/output_text.hpp"

namespace tbench {
namespace {

constexpr size_t kTailBytes = 8192;

void give(Order order, int reaper) { send(reaper, &order, sizeof order, MSG_NOSIGNAL); }

}  // namespace

ProcessTree::ProcessTree(ProcessSpec spec, Seconds grace, Listeners listeners) : program_(spec.arguments.at(0)) {
  Channel control = two_way_channel();
  Channel output = pipe_from_child();
  spec.descriptors.try_emplace(STDOUT_FILENO, output.theirs.get());
  spec.descriptors[STDERR_FILENO] = output.theirs.get();
  spec.descriptors[kReaperDescriptor] = control.theirs.get();
  spec.arguments.insert(spec.arguments.begin(),
                        {module_folder() / "reaper", fmt::format("{:.0f}", grace.count() * 1e3)});
  reaper_.emplace(spec);
  control_ = std::move(control.ours);
  output_ = std::move(output.ours);
  reader_ = std::thread([this, listeners = std::move(listeners)] { read_output(listeners); });
}

void ProcessTree::read_output(const Listeners& listeners) {
  const auto keep = [&](const std::string& masked) {
    if (listeners.masked) listeners.masked(masked);
    tail_ += masked;
    if (tail_.size() > kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
  };
  std::string chunk;
  std::string pending;
  const auto pass_on = [&] {
    chunk.clear();
    if (!read_some(output_.get(), chunk)) return false;
    if (listeners.exact) listeners.exact(chunk);
    keep(listeners.mask.take_from(pending += chunk));
    return true;
  };
  while (wait_for_any({stopped_.ours.get(), output_.get()}, Moment::max()) == output_.get() && pass_on()) continue;
  // The pipe may have been handed to a process that is not ours, so its end is not waited for.
  int left = 0;
  ioctl(output_.get(), FIONREAD, &left);
  while (left > 0 && pass_on()) left -= chunk.size();
  keep(listeners.mask(pending));
}

const ExitReport& ProcessTree::report() {
  if (!report_) {
    wait_for_any({control_.get()}, Moment::max());
    ExitReport received;
    if (recv(control_.get(), &received, sizeof received, MSG_WAITALL) != sizeof received) {
      stop();
      throw Error("the process that started {} {}{}", program_, reaper_->wait().text(), last_lines());
    }
    report_ = received;
  }
  if (report_->start_error != 0) throw Error("cannot start {}: {}", program_, std::strerror(report_->start_error));
  return *report_;
}

bool ProcessTree::background_ends_by(Moment deadline) {
  while (kill(-report().process_group, 0) == 0) {
    if (now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

void ProcessTree::freeze() {
  give(Order::freeze, control_.get());
  wait_for_any({control_.get()}, Moment::max());
  // If the program has ended instead, that is left for `report`.
  ExitReport next;
  recv(control_.get(), &next, sizeof next, MSG_PEEK);
  if (next.answers_freeze) recv(control_.get(), &next, sizeof next, 0);
}

void ProcessTree::thaw() { give(Order::thaw, control_.get()); }

void ProcessTree::stop() {
  if (!reader_.joinable()) return;
  shutdown(control_.get(), SHUT_WR);
  reaper_->wait();
  stopped_.theirs.close();
  reader_.join();
}

std::string ProcessTree::last_lines() const {
  const std::string lines = last_lines_of(tail_);
  return lines.empty() ? "" : "; its last output:" + lines;
}

}  // namespace tbench
