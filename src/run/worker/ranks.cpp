#include "run/worker/ranks.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "run/tensor/gather.hpp"

namespace tbench {

std::unique_ptr<Job> join_job() {
  const auto path = module_folder() / "libtbench_mpi.so";
  if (!std::filesystem::exists(path)) {
    throw Error("this tbench was built without MPI ({} is absent); install Open MPI and build again", path.string());
  }
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);  // Open MPI's plug-ins look for its symbols
  if (module == nullptr) {
    throw Error("the MPI module cannot be loaded: {}; add Open MPI's lib folder to LD_LIBRARY_PATH", dlerror());
  }
  const auto join = reinterpret_cast<decltype(&tbench_join_job)>(dlsym(module, "tbench_join_job"));
  std::unique_ptr<Job> job(join != nullptr ? join(kMpiModuleVersion) : nullptr);
  if (!job) throw Error("{} belongs to another release of tbench; install the two together", path.string());
  return job;
}

void TimedRanks::sum(std::span<const float> values, std::span<float> sums) {
  const Moment start = now();
  ranks_.sum(values, sums);
  time_in_sums_ += now() - start;
}

double Lockstep::largest(double mine) { return std::ranges::max(gather_values(ranks_, mine)); }

double Lockstep::run(int64_t iterations) {
  const Seconds sums_before = ranks_.time_in_sums();
  const double seconds = own_.run(iterations);
  if (in_repeat_) {
    repeats_.back().seconds += seconds - (sums_are_the_work_ ? 0 : (ranks_.time_in_sums() - sums_before).count());
    repeats_.back().iterations += iterations;
  }
  return largest(seconds);
}

void Lockstep::begin_repeat() {
  repeats_.emplace_back();
  in_repeat_ = true;
}

std::vector<double> Lockstep::own_values() const {
  std::vector<double> values;
  for (const Repeat& repeat : repeats_) {
    if (repeat.iterations > 0) values.push_back(repeat.seconds / repeat.iterations * 1e6);
  }
  return values;
}

}  // namespace tbench
