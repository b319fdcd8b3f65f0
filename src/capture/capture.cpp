#include "capture/capture.hpp"

#include <istream>
#include <optional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "capture/input_stream.hpp"
#include "capture/onednn/spelling.hpp"
#include "capture/onednn/verbose_log.hpp"
#include "capture/pytorch/trace.hpp"
#include "suite/limits.hpp"

namespace tbench::capture {
namespace {

/// A longer line, such as a progress bar, is read as several.
constexpr std::streamsize kLongestLogLine = 1 << 20;

/// oneDNN's lines may start anywhere in a log. So the text is kept, for as long as it could still be a list of
/// problems, and given back if it held none of them.
std::optional<std::string> read_log_or_keep(std::istream& stream, Inventory& inventory) {
  VerboseLog log(inventory);
  bool is_log = false;
  std::string kept, buffer(kLongestLogLine, '\0');
  while (!stream.eof()) {
    stream.getline(buffer.data(), kLongestLogLine);
    const bool has_line_feed = stream.good();
    const std::string_view text(buffer.data(), stream.gcount() - (has_line_feed ? 1 : 0));
    if (!stream.eof()) stream.clear();
    for (const std::string_view line :
         pieces_between(text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)), '\r')) {
      // A batch file may quote such a line in a comment.
      if (!line.starts_with("# ") || is_log) is_log |= log.read(line);
      if (!is_log && kept.size() <= suite::kMaxSuiteBytes) kept.append(line).append("\n");
    }
  }
  if (is_log) {
    log.finish();
    return std::nullopt;
  }
  if (trimmed(kept).empty()) throw UsageError("it is empty");
  if (kept.size() > suite::kMaxSuiteBytes)
    throw UsageError("it has no line of oneDNN's. Run the program with ONEDNN_VERBOSE=1, and keep its stdout");
  return kept;
}

template <class Step>
auto naming(const std::filesystem::path& file, const Step& step) try {
  return step();
} catch (const UsageError& error) {
  throw UsageError("{}: {}", file.string(), error.what());
}

}  // namespace

std::string_view read_recording(const Recording& recording, std::string_view kind, const BatchReader& read_batch,
                                Inventory& inventory) {
  std::istream stream(&recording.content);
  stream.exceptions(std::ios::badbit);  // or it would swallow what its buffer throws
  if (looks_like_trace(recording.start)) {
    naming(recording.file, [&] { read_trace(stream, inventory); });
    return "a trace of PyTorch's profiler";
  }
  const std::optional<std::string> list = naming(recording.file, [&] { return read_log_or_keep(stream, inventory); });
  if (!list) return "oneDNN's verbose log";
  read_problem_list(*list, recording.file, kind, read_batch, inventory);
  return "benchdnn's problems";
}

std::string_view read_recording(const std::filesystem::path& file, std::string_view kind, Inventory& inventory) {
  const auto input = naming(file, [&] { return std::make_unique<InputStream>(file); });
  const auto read_batch = [](const std::filesystem::path& batch) {
    return as_utf8(read_file(batch, suite::kMaxSuiteBytes));
  };
  return read_recording({file, *input, input->start()}, kind, read_batch, inventory);
}

}  // namespace tbench::capture
