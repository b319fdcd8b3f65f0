#include "suite/expand/figures.hpp"

#include <algorithm>

#include "suite/keys/key_table.hpp"

namespace tbench::suite {
namespace {

void remove_key(WrittenCase& written, std::string_view key) {
  std::erase_if(written.keys, [&](const WrittenKey& each) { return each.name() == key; });
}

/// It beats all but a flag.
void set_own_key(WrittenCase& written, const Yaml::Entry& entry) {
  const WrittenKey own{entry, WrittenKey::kRow};
  const WrittenKey* winner = written.winner(own.name());
  if (winner == nullptr) {
    written.keys.push_back(own);
  } else if (winner->precedence != WrittenKey::kFlag) {
    written.keys[winner - written.keys.data()] = own;
  }
}

WrittenCase case_of_figure(WrittenCase written, const Yaml::Entry& figure, YamlStore& store, Mistakes& mistakes) {
  Yaml metric{.kind = Yaml::Kind::mapping, .place = figure.value->place};
  for (const Yaml::Entry& entry : figure.value->entries) {
    if (!find_key(figure_fields(), entry.key->text)) {
      refuse_key(entry, names_of(figure_fields()), "an entry of metrics", mistakes);
    } else if (is_key_of_figure(entry.key->text)) {
      set_own_key(written, entry);
    } else {
      metric.entries.push_back(entry);
    }
  }
  set_own_key(written, {&store.scalar("metric", figure.key->place), &store.add(std::move(metric))});
  return written;
}

}  // namespace

bool is_key_of_figure(std::string_view key) { return key == "metric" || std::ranges::count(kFigureGates, key) > 0; }

std::vector<WrittenFigure> figures_of(WrittenCase command, YamlStore& store, Mistakes& mistakes) {
  const WrittenKey* found = command.winner("metrics");
  if (found == nullptr || found->written.value->entries.empty()) return {{"", std::move(command)}};
  const WrittenKey several = *found;
  remove_key(command, "metrics");
  if (const WrittenKey* one = command.winner("metric")) {
    if (one->precedence == several.precedence)
      mistakes.add(several.written.key->place, "metrics", "the case has `metric` too; make that an entry of `metrics`");
    if (one->precedence >= several.precedence) return {{"", std::move(command)}};
    remove_key(command, "metric");
  }

  std::vector<WrittenFigure> figures;
  for (const Yaml::Entry& figure : several.written.value->entries) {
    if (figure.value->is_mapping() && !figure.key->text.empty()) {
      figures.push_back({figure.key->text, case_of_figure(command, figure, store, mistakes),
                         command.keys.size() + std::size(kFigureGates) + 1});
    } else {
      mistakes.add(figure.key->place, "metrics",
                   "each entry is a name and a mapping; write it as in speed: {regex: '([0-9.]+) tokens/s'}");
    }
  }
  return figures;
}

}  // namespace tbench::suite
