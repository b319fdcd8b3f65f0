#include "run/worker/serve.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "run/messages.hpp"
#include "run/tensor/gather.hpp"
#include "run/version.hpp"
#include "run/worker/python_worker.hpp"
#include "run/worker/requests.hpp"

namespace tbench {
namespace {

struct Connection {
  Descriptor in;
  Descriptor out;
  std::string received;
};

/// Moves stdin and stdout to where no library and no child can reach them. What those print goes to stderr.
Connection take_standard_streams() {
  Connection connection{Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)),
                        Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3))};
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nothing.get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // so that the last lines before a crash are not lost
  return connection;
}

bool speaks(const Job* job) { return job == nullptr || job->rank() == 0; }

/// Empty when the supervisor has hung up.
std::string next_request(Connection& connection, Job* job) {
  std::optional<std::string> message;
  while (speaks(job) && !(message = take_message(connection.received))) {
    if (!read_some(connection.in.get(), connection.received)) break;
  }
  std::string request = message.value_or("");
  if (job != nullptr) job->broadcast(request);
  return request;
}

/// Any rank reports its own failure, since the first may be waiting for it.
void send_failure(const Connection& connection, const Job* job, std::string_view kind, std::string why) {
  if (!speaks(job)) why = fmt::format("rank {} on {}: {}", job->rank(), job->host(), why);
  send_message(connection.out.get(), {{kind, why}});
}

void answer(const Connection& connection, WorkerState& state, const std::string& text) {
  try {
    const Json request = parse_request(text);
    if (const std::optional<Params> params = case_for_python(request)) {
      if (state.job != nullptr) throw Error("a case in Python runs as one process; remove `ranks` and `scope`");
      become_python(*params, {connection.in.get(), connection.out.get(), text});
    }
    Json reply = answer_request(state, request.at("request").get<std::string>(), request.at("arguments"));
    if (state.job != nullptr) gather_texts(*state.job, "");  // success is that of all ranks
    if (speaks(state.job)) send_message(connection.out.get(), {{"reply", std::move(reply)}});
    return;
  } catch (const Unsupported& error) {
    send_failure(connection, state.job, "unsupported", error.what());
  } catch (const std::bad_alloc&) {
    send_failure(connection, state.job, "error", "out of memory; make the case smaller");
  } catch (const std::exception& error) {
    send_failure(connection, state.job, "error", error.what());
  }
  // Out of step with the others now, this rank must make no more calls. The supervisor ends the job.
  while (state.job != nullptr) pause();
}

int answer_all(Connection& connection, Job* job, std::string request) {
  WorkerState state{.job = job, .supervisor = connection.in.get()};
  for (; !request.empty(); request = next_request(connection, job)) answer(connection, state, request);
  return EXIT_SUCCESS;
}

}  // namespace

int serve_requests(int rank_count) {
  Connection connection = take_standard_streams();
  std::unique_ptr<Job> job;
  try {
    if (rank_count > 1) job = join_job();
    if (job && job->size() != rank_count) {
      throw Error("mpiexec belongs to another MPI than tbench was built with; put that Open MPI first on PATH");
    }
  } catch (const Error& error) {
    send_failure(connection, nullptr, "error", error.what());
    return EXIT_FAILURE;
  }
  if (speaks(job.get())) send_message(connection.out.get(), {{"reply", tbench_version()}});
  return answer_all(connection, job.get(), next_request(connection, job.get()));
}

int resume_serving(const Handover& handover) {
  Connection connection{Descriptor(handover.in), Descriptor(handover.out)};
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  return answer_all(connection, nullptr, handover.request);
}

}  // namespace tbench
