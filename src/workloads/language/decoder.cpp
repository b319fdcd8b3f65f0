// Nodes and weights have the names that transformers gives them.
#include "workloads/language/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "graph/builder.hpp"
#include "graph/op.hpp"
#include "workloads/layers.hpp"

namespace tbench::language {
namespace {

class DecoderBuilder {
 public:
  DecoderBuilder(Graph& graph, const Config& config, Checkpoint& checkpoint, const Storage& storage, const Stint& stint)
      : graph_(graph), config_(config), checkpoint_(checkpoint), storage_(storage), stint_(stint) {}

  void build() {
    const TensorId ids = add_ids();
    const std::vector<TensorId> embedding = matrix("embed_tokens", config_.vocabulary, config_.hidden);
    TensorId x = add_lookup(graph_, "embed_tokens", ids, embedding);
    for (int64_t layer = 0; layer < config_.layers; ++layer) {
      x = add_layer(layer, x);
      if (x == kNone) return;
    }
    x = norm("norm", reshape("last_token", x, {stint_.batch, config_.hidden}));
    const auto head = config_.is_tied ? embedding : matrix("lm_head", config_.vocabulary, config_.hidden);
    graph_.outputs.insert(graph_.outputs.begin(), multiplier_.linear("lm_head", x, head, kNone));
    if (decodes()) add_advance();
  }

 private:
  bool decodes() const { return stint_.kind == Stint::Kind::decode; }
  int64_t seq() const { return decodes() ? 1 : stint_.tokens; }
  Shape shape_of(TensorId tensor) const { return graph_.tensors[tensor].shape; }

  TensorId add(const std::string& name, std::string_view op, std::vector<TensorId> inputs, Json keys = Json::object()) {
    return apply(graph_, name, op, std::move(inputs), Params(std::move(keys)));
  }
  TensorId reshape(const std::string& name, TensorId x, const Shape& to) {
    return add(name, "reshape", {x}, {{"to", to}});
  }
  TensorId slice(const std::string& name, TensorId x, int axis, int64_t start, int64_t end) {
    if (end - start == shape_of(x)[axis]) return x;
    return add(name, "slice", {x}, {{"axis", axis}, {"start", start}, {"end", end}, {"step", 1}});
  }

  /// A source whose elements follow from their row-major index.
  TensorId table(const std::string& name, const Shape& shape, DType dtype,
                 const std::function<double(int64_t)>& element, Role role = Role::constant) {
    const auto given = [=](uint64_t /*seed*/) {
      HostTensor all(dtype, shape);
      std::ranges::fill(all.bytes(), std::byte{0});
      for (int64_t index = 0; element && index < all.elements(); ++index) all.set(index, element(index));
      return all;
    };
    return add_source(graph_, {.name = name, .shape = shape, .dtype = dtype, .role = role, .given = given});
  }

  std::vector<TensorId> matrix(const std::string& module, int64_t rows, int64_t columns) {
    const std::string name = module + ".weight";
    const Shape shape{rows, columns};
    return add_weight(graph_, name, shape, storage_.weights,
                      checkpoint_.is_empty() ? seeded_weight(name) : checkpoint_.take(name, shape));
  }

  TensorId vector(const std::string& name, int64_t length, DType dtype, Range seeded) {
    if (checkpoint_.is_empty()) return add_source(graph_, {name, {length}, dtype, Role::weight, seeded});
    return add_float_weight(graph_, name, {length}, dtype, checkpoint_.take(name, {length}));
  }

  TensorId linear(const std::string& name, TensorId x, int64_t features, bool has_bias) {
    const std::vector<TensorId> weight = matrix(name, features, shape_of(x).back());
    return multiplier_.linear(name, x, weight,
                              has_bias ? vector(name + ".bias", features, graph_.dtype, {-0.2, 0.2}) : kNone);
  }

  TensorId norm(const std::string& name, TensorId x) {
    const TensorId scale = vector(name + ".weight", shape_of(x).back(), DType::f32, {0.5, 1});
    return add(name, "rmsnorm", {x, scale}, {{"epsilon", config_.epsilon}});
  }

  /// Also sets all that follows from the positions. In a loop those are state on the device, so that every iteration is
  /// the same work to launch.
  TensorId add_ids() {
    const int64_t batch = stint_.batch, first = stint_.first, tokens = stint_.tokens, length = stint_.length;
    const TensorId all = add_source(
        graph_,
        {"input_ids", {batch, length}, DType::i64, Role::input, {0, config_.vocabulary - 1.0}, Content::indices});
    positions_ = table(
        "positions", {seq()}, DType::i32, [first](int64_t index) { return first + index; },
        decodes() ? Role::state : Role::constant);
    const auto turned = [&](const std::string& name, bool is_sine) {
      const auto element = [is_sine, frequencies = config_.frequencies, factor = config_.rotary_factor](int64_t index) {
        const auto [position, pair] = std::div(index, std::ssize(frequencies));
        const double angle = position * frequencies[pair];  // in f32, as the model was trained
        return factor * (is_sine ? std::sin(angle) : std::cos(angle));
      };
      return add_lookup(graph_, name, positions_,
                        {table(name + ".table", {length, config_.head_dim / 2}, DType::f32, element)});
    };
    if (std::ranges::count(config_.rotates, true) > 0) {
      cosines_ = turned("rotary_emb.cos", false);
      sines_ = turned("rotary_emb.sin", true);
    }
    if (!decodes()) return slice("ids", all, 1, first, first + tokens);

    visible_ = add("visible", "le", {table("keys", {length}, DType::i32, [](int64_t key) { return key; }), positions_});
    const TensorId starts = table("ids.starts", {batch}, DType::i64, [length](int64_t row) { return row * length; });
    return add_lookup(graph_, "ids", add("ids.places", "add", {starts, positions_}),
                      {reshape("ids.flat", all, {batch * length, 1})});
  }

  void add_advance() {
    const auto step = [stint = stint_](int64_t position) { return position + 1 < stint.length ? 1 : 1 - stint.tokens; };
    const TensorId steps = table("advance.steps", {stint_.length, 1}, DType::i32, step);
    const TensorId by = reshape("advance.by", add_lookup(graph_, "advance.step", positions_, {steps}), {1});
    replace(positions_, add("advance", "add", {positions_, by}));
  }

  void replace(TensorId state, TensorId next) {
    graph_.tensors[next].overwrites = state;
    graph_.outputs.push_back(next);
  }

  /// batch x heads x seq x head_dim
  TensorId project(const std::string& module, const std::string& letter, int64_t layer, TensorId x) {
    const std::string name = module + letter + "_proj";
    const int64_t heads = letter == "q" ? config_.heads : config_.kv_heads;
    x = linear(name, x, heads * config_.head_dim, config_.has_qkv_bias);
    x = reshape(name + ".split", x, {stint_.batch, decodes() ? heads : seq(), decodes() ? 1 : heads, config_.head_dim});
    if (config_.normalises_heads && letter != "v") x = norm(module + letter + "_norm", x);
    if (!decodes()) x = add(name + ".permute", "permute", {x}, {{"axes", {0, 2, 1, 3}}});
    if (letter == "v" || !config_.rotates[layer]) return x;
    return add_node(graph_, {.name = name + ".rope",
                             .op = find_op("rope"),
                             .params = Params(Json{{"interleaved", false}}),
                             .inputs = {x, cosines_, sines_}})[0];
  }

  /// The share of a cache that an iteration reads, on average.
  double filled() const { return (stint_.first + (decodes() ? (stint_.tokens + 1) / 2.0 : 0)) / stint_.length; }

  TensorId write_cache(const std::string& name, TensorId rows) {
    const bool fills = stint_.kind == Stint::Kind::context;
    const Shape shape{stint_.batch, config_.kv_heads, stint_.length, config_.head_dim};
    const TensorId cache = table(fills ? name + ".empty" : name, shape, storage_.cache, {}, Role::state);
    const TensorId written = add(name + ".write", "cache_write", {cache, rows, positions_}, {{"filled", filled()}});
    if (fills) graph_.tensors[written].name = name;
    replace(cache, written);
    return written;
  }

  /// batch x seq x all heads
  TensorId attend(const std::string& name, TensorId q, std::vector<TensorId> caches) {
    TensorId y = kNone;
    if (decodes()) {
      y = add_node(graph_, {.name = name,
                            .op = find_op("cached_attention"),
                            .params = Params(Json{{"causal", false}, {"filled", filled()}}),
                            .inputs = {q, caches[0], caches[1], visible_}})[0];
    } else {
      for (TensorId& cache : caches) {
        const std::string own = graph_.tensors[cache].name;
        cache = slice(own + ".filled", cache, 2, 0, stint_.first + stint_.tokens);
        if (storage_.cache != graph_.dtype) cache = add_cast(graph_, own + ".cast", cache, graph_.dtype);
      }
      y = add(name, "attention", {q, caches[0], caches[1]}, {{"causal", true}});
      y = add(name + ".permute", "permute", {y}, {{"axes", {0, 2, 1, 3}}});
    }
    return reshape(name + ".merge", y, {stint_.batch, seq(), config_.heads * config_.head_dim});
  }

  /// kNone where the graph ends within it.
  TensorId add_layer(int64_t layer, TensorId x) {
    const std::string name = fmt::format("layers.{}.", layer);
    const std::string attention = name + "self_attn.";
    const bool is_last = layer + 1 == config_.layers;
    TensorId y = norm(name + "input_layernorm", x);
    const TensorId keys = write_cache(attention + "k_cache", project(attention, "k", layer, y));
    const TensorId values = write_cache(attention + "v_cache", project(attention, "v", layer, y));
    if (is_last && stint_.kind == Stint::Kind::context) return kNone;
    y = attend(attention + "core", project(attention, "q", layer, y), {keys, values});
    if (is_last) {  // only the last token's logits are wanted
      x = slice("last_token.residual", x, 1, seq() - 1, seq());
      y = slice("last_token.attention", y, 1, seq() - 1, seq());
    }
    x = add(attention + "add", "add", {linear(attention + "o_proj", y, config_.hidden, config_.has_output_bias), x});

    y = norm(name + "post_attention_layernorm", x);
    const TensorId gate =
        add(name + "mlp.act_fn", "silu", {linear(name + "mlp.gate_proj", y, config_.ffn, config_.has_ffn_bias)});
    y = add(name + "mlp.mul", "mul", {gate, linear(name + "mlp.up_proj", y, config_.ffn, config_.has_ffn_bias)});
    return add(name + "mlp.add", "add", {linear(name + "mlp.down_proj", y, config_.hidden, config_.has_ffn_bias), x});
  }

  Graph& graph_;
  const Config& config_;
  Checkpoint& checkpoint_;
  const Storage& storage_;
  const Stint& stint_;
  Multiplier multiplier_{graph_};
  TensorId positions_ = kNone, cosines_ = kNone, sines_ = kNone, visible_ = kNone;
};

}  // namespace

void build_decoder(Graph& graph, const Config& config, Checkpoint& checkpoint, const Storage& storage,
                   const Stint& stint) {
  DecoderBuilder(graph, config, checkpoint, storage, stint).build();
}

}  // namespace tbench::language
