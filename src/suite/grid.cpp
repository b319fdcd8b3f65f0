#include "suite/grid.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "suite/key_hints.hpp"
#include "suite/layers.hpp"
#include "suite/limits.hpp"

namespace tbench::suite {
namespace {

bool has_value(const Grid::Axis* axis, const std::function<bool(const Json&)>& wanted) {
  return axis && std::ranges::any_of(axis->values, [&](const Setting* setting) { return wanted(setting->value); });
}

void drop(Grid& grid, std::string_view key) {
  std::erase_if(grid.axes, [&](const Grid::Axis& axis) { return axis.given.name() == key; });
}

class GridMaker {
 public:
  GridMaker(Settings& settings, Mistakes& mistakes) : settings_(settings), mistakes_(mistakes) {}

  std::vector<Grid> make(const Entry& entry, std::span<const Given> overrides) {
    for (const Layers& layers : layers_of(entry, overrides, mistakes_)) {
      if (is_past_the_limit()) break;
      const std::optional<Kind> kind = kind_of(layers);
      if (!kind) continue;
      const Given& given = *layers.winner(kind_key(*kind).name);
      const std::vector<const Setting*> subjects = read_values(given, kind_key(*kind));
      if (subjects.empty()) refuse_unknown_keys(layers);
      for (size_t index = 0; index < subjects.size() && !is_past_the_limit(); ++index) {
        add_grid(layers, *kind, *subjects[index], index);
      }
    }
    refuse_what_no_case_took();
    return std::move(grids_);
  }

 private:
  /// Why a written key does not reach a grid. It is a mistake only if it reaches none of the entry's.
  struct Refusal {
    Yaml::Entry written;
    const KeyTable* table;
    std::string_view reason;
  };

  /// The caller refuses the suite then, so the rest of the entry need not be read.
  bool is_past_the_limit() const { return cases_ > kMaxCases; }

  /// A flag changes the op of cases that have one, and never makes a case of another kind.
  std::optional<Kind> kind_of(const Layers& layers) {
    std::vector<std::pair<Kind, const Given*>> own, inherited;
    for (const Kind kind : kKinds) {
      const Given* given = layers.winner(kind_key(kind).name);
      if (!given || (given->precedence == Given::kFlag && !given->replaces)) continue;
      const int precedence = given->precedence == Given::kFlag ? given->replaces : given->precedence;
      (precedence >= Given::kCase ? own : inherited).emplace_back(kind, given);
    }
    const auto& kinds = own.empty() ? inherited : own;
    if (kinds.size() == 1) return kinds.front().first;
    const size_t earlier = mistakes_.count();
    refuse_unknown_keys(layers);
    if (kinds.size() > 1) {
      mistakes_.add(
          kinds[1].second->written.key->place, kinds[1].second->name(),
          fmt::format("the case has `{}` too; keep one, and make another case of the other", kinds[0].second->name()));
    } else if (mistakes_.count() == earlier) {
      mistakes_.add(layers.place, "", "this case has nothing to run; give it an op, expr, graph, model or command");
    }
    return std::nullopt;
  }

  void refuse_unknown_keys(const Layers& layers) {
    for (const Given& given : layers.givens) {
      if (given.name() == "each" || is_case_key(given.name())) continue;
      refuse_key(given.written, all_key_names(), "a case", mistakes_);
    }
  }

  std::vector<const Setting*> read_values(const Given& given, const CaseKey& key) {
    std::vector<const Setting*> values;
    try {
      for (const Yaml* written : sweep_values(*given.written.value, key)) {
        if (const Setting* setting = settings_.read(*written, key)) values.push_back(setting);
      }
    } catch (const UsageError& error) {
      mistakes_.add(given.written.value->place, key.name, error);
    }
    return values;
  }

  void add_grid(const Layers& layers, Kind kind, const Setting& subject, int subject_index) {
    const KeyTable& table = key_table(kind, subject.label);
    Grid grid{&table, layers.place, {}, std::vector<int>(layers.givens.size())};
    bool can_be_built = true;
    for (size_t position = 0; position < layers.givens.size(); ++position) {
      const Given& given = layers.givens[position];
      const KeyTable::Row* row = table.find(given.name());
      if (given.name() == "each") {
        grid.order[position] = layers.row;
      } else if (!row) {
        refuse(given, table, "");
      } else if (row->key == subject.key && layers.winner(given.name()) == &given) {
        grid.order[position] = subject_index;
        grid.axes.push_back({given, position, {&subject}});
      } else if (layers.winner(given.name()) != &given) {
        taken_.insert(given.written.key);
      } else if (auto values = read_values(given, *row->key); !values.empty()) {
        grid.axes.push_back({given, position, std::move(values)});
      } else {
        taken_.insert(given.written.key);
        can_be_built &= row->effect != Effect::graph;
      }
    }
    settle_versus(grid, layers);
    settle_dependent_keys(grid, layers);
    for (const Grid::Axis& axis : grid.axes) taken_.insert(axis.given.written.key);
    cases_ += grid.size();
    if (has_required_keys(table, layers) && can_be_built) grids_.push_back(std::move(grid));
  }

  bool has_required_keys(const KeyTable& table, const Layers& layers) {
    bool complete = true;
    for (const CaseKey& key : table.own_keys) {
      if (!key.required || layers.winner(key.name)) continue;
      complete = false;
      const bool is_misspelt = std::ranges::any_of(layers.givens, [&](const Given& given) {
        return !is_case_key(given.name()) && meant_key(given.name(), table.names()) == key.name;
      });
      if (is_misspelt) continue;
      mistakes_.add(layers.place, key.name,
                    fmt::format("{} needs this key; add it, as {}", table.subject, key.type->description));
    }
    return complete;
  }

  void settle_versus(Grid& grid, const Layers& layers) {
    const Grid::Axis* axis = grid.find("versus");
    if (!axis) return;
    const Given given = axis->given;
    bool holds = true;
    for (const Yaml::Entry& written : given.written.value->entries) {
      const KeyTable::Row* row = written.key->text == "versus" ? nullptr : grid.table->find(written.key->text);
      const Given* rival = layers.winner(written.key->text);
      const bool is_dropped = rival && rival->precedence == Given::kFlag && given.precedence != Given::kFlag;
      const bool is_known = is_case_key(written.key->text);
      if (!row && (given.is_own() || !is_known)) {
        refuse_key(written, grid.table->names(), grid.table->subject, mistakes_);
      }
      const auto values = row && !is_dropped ? read_values({written}, *row->key) : std::vector<const Setting*>();
      if (values.size() > 1) mistakes_.add(written.value->place, "versus", "there is one baseline; give one value");
      holds &= values.size() == 1;
      if (holds) grid.versus.push_back(values.front());
    }
    if (holds && !grid.versus.empty()) return;
    grid.versus.clear();
    taken_.insert(given.written.key);
    drop(grid, "versus");
  }

  /// Drops the keys that mean nothing beside the others.
  void settle_dependent_keys(Grid& grid, const Layers& layers) {
    const auto drop_unless = [&](bool holds, std::string_view key, bool is_excused, std::string_view reason) {
      const Grid::Axis* axis = grid.find(key);
      if (holds || !axis) return;
      if (!is_excused) refuse(axis->given, *grid.table, reason);
      drop(grid, key);
    };
    const Given* pass = layers.winner("pass");
    drop_unless(has_value(grid.find("pass"), [](const Json& value) { return value == "train"; }), "learning_rate",
                pass && (pass->precedence == Given::kFlag || !grid.find("pass")),
                "counts only under `pass: train`; add that, or remove this");
    drop_unless(!grid.versus.empty() || !has_value(grid.find("max_regression"), &Json::is_number), "max_regression",
                layers.winner("versus") != nullptr,
                "needs `versus`; add that, or gate against saved results with --baseline and --max-regression");
    drop_unless(grid.table->kind != Kind::command ||
                    !has_value(grid.find("method"), [](const Json& value) { return value == "quiet"; }),
                "method", false, "a command is always measured as `plain`; remove this");

    const Grid::Axis* time = grid.find("time");
    const Grid::Axis* iterations = grid.find("iterations");
    if (!time || !has_value(iterations, &Json::is_number)) return;
    const int lead = time->given.precedence - iterations->given.precedence;
    if (lead == 0) {
      mistakes_.add(iterations->given.written.key->place, "iterations", "`time` sets a repeat's length too; keep one");
    }
    drop(grid, lead > 0 ? "iterations" : "time");
  }

  void refuse(const Given& given, const KeyTable& table, std::string_view reason) {
    if (given.is_own()) refusals_.try_emplace(given.written.key, given.written, &table, reason);
  }

  void refuse_what_no_case_took() {
    for (const auto& [key, refusal] : refusals_) {
      if (taken_.contains(key)) continue;
      const KeyTable& table = *refusal.table;
      if (!refusal.reason.empty()) {
        mistakes_.add(key->place, key->text, refusal.reason);
      } else if (is_case_key(key->text) && !key_for(key->text, table.names())) {
        mistakes_.add(
            key->place, key->text,
            fmt::format("{0} does not take this key; remove it (`tbench ops {0}` lists its keys)", table.subject));
      } else {
        refuse_key(refusal.written, table.names(), table.subject, mistakes_);
      }
    }
  }

  Settings& settings_;
  Mistakes& mistakes_;
  std::vector<Grid> grids_;
  double cases_ = 0;
  std::set<const Yaml*> taken_;
  std::map<const Yaml*, Refusal> refusals_;
};

}  // namespace

const Grid::Axis* Grid::find(std::string_view key) const {
  const auto found = std::ranges::find_if(axes, [&](const Axis& axis) { return axis.given.name() == key; });
  return found == axes.end() ? nullptr : &*found;
}

double Grid::size() const {
  double cases = 1;
  for (const Axis& axis : axes) cases *= axis.values.size();
  return cases;
}

std::vector<Grid> grids_of(const Entry& entry, std::span<const Given> overrides, Settings& settings,
                           Mistakes& mistakes) {
  return GridMaker(settings, mistakes).make(entry, overrides);
}

}  // namespace tbench::suite
