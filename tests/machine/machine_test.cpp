#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <chrono>
#include <thread>

#include "machine/limits.hpp"
#include "machine/load.hpp"
#include "machine/team.hpp"
#include "measure/noise/lost_time.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kMeminfo = "MemTotal:  8000000 kB\nMemFree: 1 kB\nMemAvailable:  4000000 kB\n";

TEST_CASE("cgroup v2 limits are the least of all ancestors'") {
  const ScratchFolder root;
  root.write("proc/meminfo", kMeminfo);
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  CHECK_FALSE(cpu_quota(root.path()));
  CHECK_FALSE(throttled_seconds(root.path()));
  CHECK(available_memory(root.path()) == 4'096'000'000);

  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/jobs/cpu.stat", "nr_throttled 7\nthrottled_usec 1500000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "1000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "700\n");
  root.write("sys/fs/cgroup/jobs/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n");
  CHECK(cpu_quota(root.path()) == 2.5);
  CHECK(*throttled_seconds(root.path()) == Catch::Approx(1.5));
  CHECK(total_memory(root.path()) == 1000);
  CHECK(available_memory(root.path()) == 600);

  const LoadMeter during_a_case(root.path());
  root.write("sys/fs/cgroup/jobs/cpu.stat", "nr_throttled 9\nthrottled_usec 1750000\n");
  CHECK(during_a_case.throttled().value_or(0) == Catch::Approx(0.25));
}

TEST_CASE("cgroup v1 limits are found in a container, which sees only its own subtree") {
  const ScratchFolder root;
  root.write("proc/meminfo", kMeminfo);
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n");
  root.write("proc/self/mountinfo",
             "1 0 0:1 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
             "2 0 0:2 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  CHECK_FALSE(cpu_quota(root.path()));
  CHECK(total_memory(root.path()) == 8'192'000'000);

  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "250000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.stat", "throttled_time 2000000000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "700\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 200\n");
  CHECK(cpu_quota(root.path()) == 2.5);
  CHECK(*throttled_seconds(root.path()) == Catch::Approx(2));
  CHECK(available_memory(root.path()) == 500);
}

TEST_CASE("a system that tells nothing has no limits") {
  const ScratchFolder root;
  CHECK_FALSE(cpu_quota(root.path()));
  CHECK_FALSE(available_memory(root.path()));
}

Team team_for(std::string_view keys, std::optional<double> quota = {}, CpuShare share = {}) {
  static const Topology machine = synthetic_topology("package:2 core:2 pu:2");
  return plan_team(Params::parse(keys), share, machine, quota);
}

TEST_CASE("threads go one to a physical core first") {
  CHECK(team_for("{}").threads == 8);
  CHECK(team_for("{}").cpus == std::vector{0, 2, 4, 6, 1, 3, 5, 7});
  CHECK(team_for(R"({"cpus": [0, 1, 2]})").cpus == std::vector{0, 2, 1});
  CHECK(team_for(R"({"cpus": [0, 1, 2]})").threads == 3);
  CHECK_THROWS_WITH(team_for(R"({"cpus": [8]})"), ContainsSubstring("CPU 8") && ContainsSubstring("0, 1, 2"));
}

TEST_CASE("the default thread count keeps within the quota, and more draws a warning") {
  CHECK(team_for("{}", 2.5).threads == 2);
  CHECK(team_for("{}", 2.5).warnings.empty());
  CHECK(team_for("{}", 0.5).threads == 1);
  CHECK_THAT(team_for(R"({"threads": 3})", 2.5).warnings.at(0), ContainsSubstring("quota of 2.5"));
  CHECK_THAT(team_for(R"({"threads": 9})").warnings.at(0), ContainsSubstring("9 threads have to share 8 CPUs"));
}

TEST_CASE("the ranks of a host get cores of their own") {
  CHECK(team_for("{}", {}, {0, 2}).cpus == std::vector{0, 2, 1, 3});
  CHECK(team_for("{}", {}, {1, 2}).cpus == std::vector{4, 6, 5, 7});
  CHECK(team_for("{}", {}, {5, 8}).cpus == std::vector{3});
  CHECK(team_for("{}", 4, {1, 2}).threads == 2);
}

TEST_CASE("a thread that sleeps has not lost its CPU") {
  // Waking may take a while on a busy machine, but not each time.
  double least = 1;
  for (int i = 0; i < 10 && least > 0.01; ++i) {
    time_lost_by_this_thread();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    least = std::min(least, time_lost_by_this_thread());
  }
  CHECK(least < 0.045);
}

}  // namespace
}  // namespace tbench::test
