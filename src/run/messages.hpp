#pragma once

// How supervisor and worker talk. It is over the worker's stdin and stdout, since only those pass through `mpiexec`.
// The worker hides both from its libraries as it starts.
//
//   worker, first:  {"reply": its version}
//   supervisor:     {"request": name, "arguments": {...}}
//   worker:         {"reply": ...}, {"error": why} or {"unsupported": why}

#include <optional>
#include <string>

#include "base/params.hpp"

namespace tbench {

/// False if nobody listens.
bool send_message(int descriptor, const Json& message);

/// The same for a message to a worker. Its strings arrive byte for byte, since a path need not be UTF-8.
bool send_request(int descriptor, Json request);
Json parse_request(std::string_view text);

/// Takes the first whole message out of `received`, and drops what stands before it, such as a login banner.
std::optional<std::string> take_message(std::string& received);

}  // namespace tbench
