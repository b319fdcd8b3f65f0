#pragma once

// Cases whose `model` is a decoder: a preset, a folder with config.json or that file, or `hf:ORG/NAME`.

#include <filesystem>

#include "workloads/workload.hpp"

namespace tbench {

/// The default of `tokens` under `phase: decode`, where each of them reads all weights.
constexpr int kDecodedTokens = 32;

constexpr std::string_view kHubPrefix = "hf:";

/// Of a value of `model` that the suite has read.
bool is_language_model(std::string_view model);
bool has_language_model(const Params& params);

std::vector<Key> language_model_keys();

/// Its config.json and weights; none for a preset. Throws a UsageError.
std::vector<std::filesystem::path> language_model_files(const Params& params);

/// Into a workload whose graph is empty, and has its dtype and pass. Throws a KeyError.
void build_language_model(Workload& workload, const Params& params);

}  // namespace tbench
