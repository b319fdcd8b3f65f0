#include "suite/keys/key_hints.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "suite/values/words.hpp"

namespace tbench::suite {
namespace {

/// A key, and what others call it. Of two rows with one word, the first whose key is taken counts.
constexpr std::pair<std::string_view, std::string_view> kOtherWords[] = {
    {"filters", "out_channels output_channels num_filters oc features"},
    {"kernel", "kernel_size kernel_shape ksize pool_size window filter_size"},
    {"stride", "strides"},
    {"padding", "pad pads"},
    {"dilation", "dilation_rate dilations"},
    {"groups", "group num_groups"},
    {"bias", "use_bias"},
    {"features", "out_features output_features units filters"},
    {"features", "embedding_dim"},
    {"vocabulary", "num_embeddings vocab_size vocab"},
    {"scale", "scale_factor"},
    {"mask", "attn_mask attention_mask"},
    {"theta", "base rope_theta"},
    {"negative_slope", "slope alpha"},
    {"axis", "dim dims axes"},
    {"axes", "dim dims axis perm"},
    {"epsilon", "eps"},
    {"batch", "batch_size bs mb minibatch"},
    {"heads", "num_heads n_heads n_head nhead num_attention_heads"},
    {"kv_heads", "num_kv_heads n_kv_heads num_key_value_heads"},
    {"head_dim", "head_size d_head dim"},
    {"seq", "seq_len seq_length sequence_length q_len tokens"},
    {"kv_seq", "kv_len kv_seq_len context"},
    {"causal", "is_causal"},
    {"hidden", "hidden_size hidden_dim d_model embed_dim dim"},
    {"ffn", "intermediate_size dim_feedforward d_ff"},
    {"image", "image_size img_size input_size resolution"},
    {"classes", "num_classes"},
    {"transpose_a", "trans_a"},
    {"transpose_b", "trans_b"},
    {"n", "out_features"},
    {"k", "in_features"},
    {"shape",
     "size sizes input input_shape input_size in_channels in_features channels num_features normalized_shape batch "
     "batch_size dim dims numel"},
    {"to", "shape new_shape target_shape"},
    {"in", "input inputs from"},
    {"nodes", "layers ops"},
    {"op", "operator operation type layer"},
    {"expr", "expression formula stmt"},
    {"function", "fn func callable"},
    {"reference", "ref golden expected"},
    {"python", "interpreter venv"},
    {"model", "arch network net"},
    {"dtype", "precision data_type dt type"},
    {"pass", "mode direction train training backward requires_grad"},
    {"learning_rate", "lr"},
    {"layout", "memory_format data_format channels_last"},
    {"impl", "backend implementation engine provider"},
    {"threads", "num_threads n_threads num_thread thread_count intra_op_num_threads omp_num_threads"},
    {"cpus", "affinity cpu_affinity cpu_list taskset cores"},
    {"ranks", "world_size np nproc nproc_per_node num_processes num_gpus gpus"},
    {"data", "dataset"},
    {"dims", "shape shapes dynamic_axes free_dimensions"},
    {"options", "session_options sess_options"},
    {"tolerance", "rtol atol tol"},
    {"check", "verify validate"},
    {"repeats", "runs num_runs min_runs rounds repetitions benchmark_repetitions reps trials samples"},
    {"iterations", "iters num_iters num_iterations n_iter number loops steps"},
    {"warmup", "warmups warmup_iterations warmup_iters warmup_steps warmup_runs num_warmup"},
    {"time", "min_time min_run_time benchmark_min_time duration measurement_time"},
    {"timeout", "max_time time_limit"},
    {"seed", "random_seed manual_seed"},
    {"max_error", "threshold max_noise"},
    {"versus", "baseline compare vs"},
    {"env", "environment env_vars variables"},
    {"command", "cmd run script exec args"},
    {"setup", "before before_script prepare"},
    {"teardown", "after after_script cleanup"},
    {"cwd", "workdir working_dir working_directory dir"},
    {"log", "log_file output"},
    {"require", "requires requirements"},
    {"regex", "pattern regexp match"},
    {"better", "direction higher_is_better lower_is_better greater_is_better goal"},
    {"pick", "aggregate reduce"},
    {"decimal", "thousands separator locale"},
    {"cases", "benchmarks tests jobs"},
};

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::any_of(std::views::split(words, ' '), [&](auto piece) {
    const std::string_view other(piece.begin(), piece.end());
    return find_choice(word, {&other, 1}).has_value();
  });
}

}  // namespace

std::optional<std::string_view> key_for(std::string_view word, std::span<const std::string_view> keys) {
  if (const auto spelt = find_choice(word, keys)) return spelt;
  for (const auto& [key, words] : kOtherWords) {
    if (std::ranges::count(keys, key) > 0 && is_among(word, words)) return key;
  }
  return std::nullopt;
}

std::optional<std::string_view> meant_key(std::string_view word, std::span<const std::string_view> keys) {
  const auto key = key_for(word, keys);
  return key ? key : closest_word(word, keys);
}

}  // namespace tbench::suite
