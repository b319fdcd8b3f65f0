#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/notice.hpp"
#include "cli/options/arguments.hpp"
#include "run/supervisor/interrupts.hpp"
#include "run/worker/serve.hpp"

namespace {

constexpr int kBadUsage = 2;
constexpr int kFailure = 3;

int complain(const std::exception& error, int exit_code) {
  tbench::notice("tbench: {}", error.what());
  return exit_code;
}

/// Leaves out the destructors of oneDNN's tables, which take milliseconds. Not for a worker, whose kernel or profiler
/// may write a file at the exit.
int leave(int exit_code) {
#ifndef __SANITIZE_ADDRESS__  // it looks for leaks at the exit
  std::_Exit(exit_code);
#endif
  return exit_code;
}

}  // namespace

int main(int count, char** arguments) {
  using namespace tbench;
  try {
    reserve_standard_descriptors();
    std::signal(SIGXFSZ, SIG_IGN);  // a write past the limit on a file's size then fails like any other
    program_file();                 // learns the path now, before a rebuild can replace the file
    if (count == 3 && std::string_view(arguments[1]) == "worker") return serve_requests(std::stoi(arguments[2]));

    const std::vector<Command> commands = all_commands();
    const Command* command = parse_arguments(commands, count, arguments);
    const int exit_code = command != nullptr ? command->run() : 0;
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error("cannot write to stdout");
    return leave(exit_code);
  } catch (const Interrupted& interrupted) {
    return interrupted.exit_code();
  } catch (const UsageError& error) {
    return complain(error, kBadUsage);
  } catch (const std::exception& error) {
    return complain(error, kFailure);
  }
}
