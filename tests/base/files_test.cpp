#include "base/files.hpp"

#include <sys/resource.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"
#include "support/files.hpp"

using namespace tbench;
using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

TEST_CASE("a file that cannot be read is named with the cause") {
  const test::ScratchFolder folder;
  CHECK_THROWS_WITH(read_file(folder.path() / "absent"), ContainsSubstring("absent: No such file"));
  CHECK_THROWS_WITH(read_file(folder.path()), ContainsSubstring("is a folder"));
  CHECK_THROWS_WITH(read_file("/dev/zero", 2'000'000), ContainsSubstring("limit of 2 MB"));
  CHECK(read_file(folder.write("empty", "")).empty());
  CHECK_FALSE(read_file_if_present(folder.path() / "absent"));
}

TEST_CASE("writing goes through a link, makes folders and keeps permissions") {
  const test::ScratchFolder folder;
  const fs::path link = folder.path() / "link";
  const fs::path target = folder.path() / "new/target";
  fs::create_symlink("new/target", link);
  CHECK(same_file(link, target));
  check_writable(link);
  CHECK_FALSE(fs::exists(target.parent_path()));

  write_file(link, "first");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  write_file(link, "second");
  CHECK(fs::is_symlink(link));
  CHECK(read_file(target) == "second");
  CHECK(fs::status(target).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("a write that fails part-way leaves the old file, and nothing else") {
  const test::ScratchFolder folder;
  const fs::path file = folder.write("results.json", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string failure;
  try {
    write_file(file, std::string(1000, 'x'));
  } catch (const Error& error) {
    failure = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);

  CHECK_THAT(failure, ContainsSubstring("results.json: File too large"));
  CHECK(read_file(file) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("paths that cannot be written are known beforehand") {
  const test::ScratchFolder folder;
  CHECK_THROWS_AS(check_writable(""), UsageError);
  CHECK_THROWS_AS(check_writable(folder.path()), UsageError);
  CHECK_THROWS_AS(check_writable(folder.write("file", "") / "below"), UsageError);
  CHECK_THROWS_AS(check_writable("/proc/results.json"), UsageError);
  CHECK_THROWS_AS(check_writable("/dev/fd/999"), UsageError);
  CHECK_NOTHROW(check_writable("/dev/null"));
}

TEST_CASE("a process gets its folder and environment, and its end is told") {
  const test::ScratchFolder folder;
  const ProcessOutput output = run_process({.arguments = {"sh", "-c", "pwd -P; echo $WORD >&2; exit 7"},
                                            .environment = {{"WORD", "two words"}},
                                            .folder = folder.path()});
  CHECK(output.out == fs::canonical(folder.path()).string() + "\n");
  CHECK(output.err == "two words\n");
  CHECK(output.exit.text() == "exited with code 7");
  CHECK_THAT(run_process({.arguments = {"sh", "-c", "kill -KILL $$"}}).exit.text(), ContainsSubstring("SIGKILL"));
  CHECK_THROWS_WITH(run_process({.arguments = {"no-such-program"}}), ContainsSubstring("cannot start no-such-program"));
}
