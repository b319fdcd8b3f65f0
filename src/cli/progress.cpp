#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/printable.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

constexpr size_t kBarWidth = 20;
constexpr std::string_view kEraseLine = "\r\x1b[K";

bool is_capable_terminal() {
  const char* type = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Progress::Progress(size_t case_count, bool may_draw)
    : case_count_(case_count), draws_(may_draw && is_capable_terminal()) {
  if (!draws_) return;
  ticker_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!ended_.wait_for(lock, std::chrono::seconds(1), [this] { return is_over_; })) draw();
  });
}

Progress::~Progress() {
  if (!draws_) return;
  {
    const std::lock_guard lock(mutex_);
    is_over_ = true;
  }
  ended_.notify_one();
  ticker_.join();
  show(std::string(kEraseLine));
}

RunListener Progress::listener() {
  return {.starting = [this](const Case& next) { starting(next); },
          .finished = [this](std::span<const Result> results) { finished(results); }};
}

void Progress::starting(const Case& next) {
  const std::lock_guard lock(mutex_);
  current_ = printable(next.versus ? next.versus->group : next.name);
  if (draws_) draw();
}

void Progress::finished(std::span<const Result> results) {
  const std::lock_guard lock(mutex_);
  ++done_;
  expected_end_ = started_ + (now() - started_) * case_count_ / done_;
  for (const Result& result : results) {
    if (draws_ &&
        (result.status == Status::pass || result.status == Status::skipped || result.status == Status::excluded))
      continue;
    const std::string host = result.execution.host ? " on " + *result.execution.host : "";
    show(fmt::format("{}[{}/{}] {}{}: {}\n", draws_ ? kEraseLine : "", done_, case_count_, printable(result.name), host,
                     name_of(result.status)));
  }
}

void Progress::draw() const {
  const std::string time = now() < expected_end_ ? clock_text((expected_end_ - now()).count()) + " left"
                                                 : clock_text((now() - started_).count()) + " so far";
  std::string line = fmt::format("[{:<{}}] {}/{}  {}  {}", std::string(kBarWidth * done_ / case_count_, '#'), kBarWidth,
                                 done_, case_count_, time, current_);
  // A line that wraps could not be erased. No character is wider than its bytes are many.
  size_t end = std::min(line.size(), terminal_width() - 1);
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;
  show(std::string(kEraseLine) + line.substr(0, end));
}

}  // namespace tbench
