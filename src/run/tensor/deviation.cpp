#include "run/tensor/deviation.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.hpp"
#include "base/json.hpp"
#include "check/end_to_end.hpp"

namespace tbench {
namespace {

Json store_tensors(const NamedTensors& tensors, int file, size_t& size) {
  constexpr size_t kAlignment = 64;
  Json places = Json::array();
  for (const auto& [name, values] : tensors) {
    places.push_back({{"name", name}, {"dtype", name_of(values.dtype())}, {"shape", values.shape()}, {"offset", size}});
    const std::string padding(kAlignment - values.bytes().size() % kAlignment, '\0');
    if (!write_all(file, {reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size()}) ||
        !write_all(file, padding))
      throw Error("the control's outputs cannot be kept: {}", std::strerror(errno));
    size += values.bytes().size() + padding.size();
  }
  return places;
}

FirstIteration map_iteration(const Params& address) {
  const Descriptor file(open(address.text("path").c_str(), O_RDONLY | O_CLOEXEC));
  const size_t size = std::max<int64_t>(address.integer("size"), 1);
  void* start = file.is_open() ? mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0) : MAP_FAILED;
  if (start == MAP_FAILED) throw Error("the control's outputs cannot be read: {}", std::strerror(errno));
  const std::shared_ptr<void> mapping(start, [size](void* memory) { munmap(memory, size); });
  const auto tensors_at = [&](std::string_view key) {
    NamedTensors tensors;
    for (const Params& place : address.mappings(key)) {
      tensors.push_back({place.text("name"), HostTensor(dtype_named(place.text("dtype")), place.integers("shape"),
                                                        static_cast<char*>(start) + place.integer("offset"), mapping)});
    }
    return tensors;
  };
  return {tensors_at("inputs"), tensors_at("outputs")};
}

/// By name; or by place, where the two have no name in common. Only tensors of one shape are a pair.
std::vector<std::pair<HostTensor, HostTensor>> pairs_of(const NamedTensors& own, const NamedTensors& others) {
  const auto namesake = [&](const NamedTensor& one) { return std::ranges::find(others, one.name, &NamedTensor::name); };
  const bool by_place = std::ranges::all_of(own, [&](const NamedTensor& one) { return namesake(one) == others.end(); });
  std::vector<std::pair<HostTensor, HostTensor>> pairs;
  for (size_t index = 0; index < own.size(); ++index) {
    const auto other = by_place && own.size() == others.size() ? others.begin() + index : namesake(own[index]);
    if (other != others.end() && other->values.shape() == own[index].values.shape())
      pairs.emplace_back(own[index].values, other->values);
  }
  return pairs;
}

bool are_same_inputs(const NamedTensors& own, const NamedTensors& others) {
  const auto pairs = pairs_of(own, others);
  return pairs.size() == std::max(own.size(), others.size()) && std::ranges::all_of(pairs, [](const auto& pair) {
           const auto& [one, other] = pair;
           const double rounding = traits_of(one.dtype()).rounding + traits_of(other.dtype()).rounding;
           return relative_distance(one, other) <= (one.dtype() == other.dtype() ? 0 : rounding);
         });
}

}  // namespace

HostTensor sample_of(const HostTensor& input) {
  constexpr int64_t kMostElements = 4096;
  if (input.elements() <= kMostElements) return input;
  // The sample's size and spacing follow from the input's, so inputs of other sizes have other samples.
  HostTensor sample(input.dtype(), {kMostElements});
  for (int64_t index = 0; index < kMostElements; ++index)
    sample.set(index, input[input.elements() - 1 - index * (input.elements() / kMostElements)]);
  return sample;
}

SharedIteration::SharedIteration(const FirstIteration& iteration) : file_(memfd_create("outputs", MFD_CLOEXEC)) {
  size_t size = 0;
  Json address{{"path", fmt::format("/proc/{}/fd/{}", getpid(), file_.get())}};
  address["inputs"] = store_tensors(iteration.inputs, file_.get(), size);
  address["outputs"] = store_tensors(iteration.outputs, file_.get(), size);
  address["size"] = size;
  address_ = Params(std::move(address));
}

std::optional<double> deviation_from(const Params& address, const FirstIteration& own, bool needs_all) {
  const FirstIteration control = map_iteration(address);
  const auto pairs = pairs_of(own.outputs, control.outputs);
  if (pairs.empty() || !are_same_inputs(own.inputs, control.inputs)) return std::nullopt;
  if (needs_all && pairs.size() < control.outputs.size())
    throw Error("only {} of the control's {} outputs have a match", pairs.size(), control.outputs.size());
  Distance distance;
  for (const auto& [values, expected] : pairs) distance.add(values, expected);
  return distance.relative();
}

}  // namespace tbench
