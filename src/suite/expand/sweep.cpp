#include "suite/expand/sweep.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "suite/expand/figures.hpp"
#include "suite/expand/mapping_entries.hpp"
#include "suite/expand/written_case.hpp"
#include "suite/keys/key_hints.hpp"
#include "suite/limits.hpp"

namespace tbench::suite {
namespace {

bool has_value(const Sweep::Axis* axis, const std::function<bool(const Json&)>& wanted) {
  return axis && std::ranges::any_of(axis->values, [&](const Setting* setting) { return wanted(setting->value); });
}

void drop(Sweep& sweep, std::string_view key) {
  std::erase_if(sweep.axes, [&](const Sweep::Axis& axis) { return axis.written_key.name() == key; });
}

/// A list of whole `env` mappings keeps the names that it has always had.
bool is_named_by_entry(const WrittenKey& written_key) {
  const auto has_list = [](const Yaml* mapping) {
    return std::ranges::any_of(mapping->entries, [](const Yaml::Entry& entry) { return entry.value->is_list(); });
  };
  if (written_key.name() != "env") return sweeps_entries(written_key.name());
  return std::ranges::any_of(written_key.written.value->as_list(), has_list);
}

class SweepMaker {
 public:
  SweepMaker(Settings& settings, YamlStore& store, Mistakes& mistakes)
      : settings_(settings), store_(store), mistakes_(mistakes) {}

  std::vector<Sweep> make(const Entry& entry, std::span<const WrittenKey> overrides) {
    overrides_ = overrides;
    for (const WrittenCase& written_case : written_cases_of(entry, overrides, store_, mistakes_)) {
      if (is_past_the_limit()) break;
      const std::optional<Kind> kind = kind_of(written_case);
      if (!kind) continue;
      const WrittenKey& written_key = *written_case.winner(kind_key(*kind).name);
      const std::vector<const Setting*> subjects = read_values(written_key, kind_key(*kind));
      if (subjects.empty()) refuse_unknown_keys(written_case);
      std::vector<WrittenFigure> figures{WrittenFigure{.written = written_case}};
      if (kind == Kind::command) figures = figures_of(written_case, store_, mistakes_);
      for (size_t index = 0; index < subjects.size() && !is_past_the_limit(); ++index) {
        for (const WrittenFigure& figure : figures) add_sweep(figure, *kind, *subjects[index], index);
      }
    }
    refuse_what_no_case_took();
    return std::move(sweeps_);
  }

 private:
  /// Why a written key does not reach a sweep. It is a mistake only if it reaches none of the entry's.
  struct Refusal {
    Yaml::Entry written;
    const KeyTable* table;
    std::string_view reason;
  };

  /// The caller refuses the suite then, so the rest of the entry need not be read.
  bool is_past_the_limit() const { return cases_ > kMaxCases; }

  /// A flag changes the op of cases that have one, and never makes a case of another kind.
  std::optional<Kind> kind_of(const WrittenCase& written_case) {
    std::vector<std::pair<Kind, const WrittenKey*>> own, inherited;
    for (const Kind kind : kKinds) {
      const WrittenKey* written_key = written_case.winner(kind_key(kind).name);
      if (!written_key || (written_key->precedence == WrittenKey::kFlag && !written_key->replaces)) continue;
      const int precedence =
          written_key->precedence == WrittenKey::kFlag ? written_key->replaces : written_key->precedence;
      (precedence >= WrittenKey::kCase ? own : inherited).emplace_back(kind, written_key);
    }
    const auto& kinds = own.empty() ? inherited : own;
    if (kinds.size() == 1) return kinds.front().first;
    const size_t earlier = mistakes_.count();
    refuse_unknown_keys(written_case);
    if (kinds.size() > 1) {
      mistakes_.add(
          kinds[1].second->written.key->place, kinds[1].second->name(),
          fmt::format("the case has `{}` too; keep one, and make another case of the other", kinds[0].second->name()));
    } else if (mistakes_.count() == earlier) {
      mistakes_.add(written_case.place, "",
                    "this case has nothing to run; give it an op, expr, graph, model, function or command");
    }
    return std::nullopt;
  }

  void refuse_unknown_keys(const WrittenCase& written_case) {
    for (const WrittenKey& written_key : written_case.keys) {
      if (written_key.precedence == WrittenKey::kFlag) continue;
      if (written_key.name() == "each" || is_case_key(written_key.name())) continue;
      refuse_key(written_key.written, all_key_names(), "a case", mistakes_);
    }
  }

  std::vector<const Setting*> read_values(const WrittenKey& written_key, const Key& key, std::string_view entry = {}) {
    std::vector<const Setting*> values;
    try {
      for (const Yaml* written : sweep_values(*written_key.written.value, key)) {
        for (const Yaml* one : sweeps_entries(key.name) ? combinations_of(*written, store_) : std::vector{written}) {
          if (const Setting* setting = settings_.read(*one, key, entry)) values.push_back(setting);
        }
        if (values.size() > kMaxCases) break;
      }
    } catch (const UsageError& error) {
      mistakes_.add(written_key.written.value->place, key.name, error);
    }
    return values;
  }

  void add_sweep(const WrittenFigure& figure, Kind kind, const Setting& subject, int subject_index) {
    const WrittenCase& written_case = figure.written;
    const KeyTable& table = key_table(kind, kind == Kind::model ? subject.value.get<std::string>() : subject.label);
    Sweep sweep{&table, written_case.place, {}, std::vector<int>(written_case.keys.size())};
    sweep.figure = figure.name;
    // The figures of one point then sort as equals, and so stay together and in their order.
    if (!figure.name.empty()) sweep.order.resize(figure.positions);
    bool can_be_built = true;
    for (size_t position = 0; position < written_case.keys.size(); ++position) {
      const WrittenKey& written_key = written_case.keys[position];
      const KeyTable::Row* row = table.find(written_key.name());
      if (written_key.name() == "each") {
        sweep.order[position] = written_case.row;
      } else if (!row || (row->key->only_own && !written_key.is_own() && written_key.replaces < WrittenKey::kCase)) {
        refuse(written_key, table, "");
      } else if (row->key == subject.key && written_case.winner(written_key.name()) == &written_key) {
        sweep.order[position] = subject_index;
        sweep.axes.push_back({written_key, position, {&subject}});
      } else if (written_case.winner(written_key.name()) != &written_key) {
        taken_.insert(written_key.written.key);
      } else if (auto values = read_values(written_key, *row->key); !values.empty()) {
        sweep.axes.push_back({written_key, position, std::move(values), is_named_by_entry(written_key)});
      } else {
        taken_.insert(written_key.written.key);
        can_be_built &= row->effect != Effect::graph;
      }
    }
    settle_versus(sweep);
    settle_dependent_keys(sweep, written_case);
    for (const Sweep::Axis& axis : sweep.axes) taken_.insert(axis.written_key.written.key);
    cases_ += sweep.size();
    if (has_required_keys(table, written_case) && can_be_built) sweeps_.push_back(std::move(sweep));
  }

  bool has_required_keys(const KeyTable& table, const WrittenCase& written_case) {
    bool complete = true;
    for (const Key& key : table.own_keys) {
      if (!key.is_required() || written_case.winner(key.name)) continue;
      complete = false;
      const bool is_misspelt = std::ranges::any_of(written_case.keys, [&](const WrittenKey& written_key) {
        return !is_case_key(written_key.name()) && meant_key(written_key.name(), table.names()) == key.name;
      });
      if (is_misspelt) continue;
      mistakes_.add(written_case.place, key.name,
                    fmt::format("{} needs this key; add it, as {}", table.subject, type_of(key).description));
    }
    return complete;
  }

  std::vector<const Setting*> read_control(Yaml::Entry written, const Key& key, std::optional<EntryName> dotted) {
    if (!dotted) return read_values({written}, key);
    const Yaml& name = store_.scalar(std::string(dotted->entry), written.key->place);
    written.value = &with_entry(nullptr, {&name, written.value}, store_);
    return read_values({written}, key, dotted->entry);
  }

  void settle_versus(Sweep& sweep) {
    const Sweep::Axis* axis = sweep.find("versus");
    if (!axis) return;
    const WrittenKey written_key = axis->written_key;
    bool holds = true;
    for (const Yaml::Entry& written : written_key.written.value->entries) {
      const std::optional<EntryName> dotted = entry_name(written.key->text);
      const std::string_view key = dotted ? dotted->key : written.key->text;
      const KeyTable::Row* row = key == "versus" ? nullptr : sweep.table->find(key);
      const auto is_flag = [&](std::string_view name) {
        return std::ranges::any_of(overrides_, [&](const WrittenKey& flag) { return flag.name() == name; });
      };
      const bool is_dropped = (is_flag(key) || is_flag(written.key->text)) && !is_flag("versus");
      if (!row && (written_key.is_own() || !is_case_key(key))) {
        refuse_key(written, sweep.table->names(), sweep.table->subject, mistakes_);
      }
      const auto values = row && !is_dropped ? read_control(written, *row->key, dotted) : std::vector<const Setting*>();
      if (values.size() > 1) mistakes_.add(written.value->place, "versus", "there is one control; give one value");
      holds &= values.size() == 1;
      if (holds) sweep.versus.push_back(values.front());
    }
    for (Sweep::Axis& each : sweep.axes) {
      for (const Setting* control : sweep.versus)
        each.by_entry |= !control->entry.empty() && control->key->name == each.written_key.name();
    }
    if (holds && !sweep.versus.empty()) return;
    sweep.versus.clear();
    taken_.insert(written_key.written.key);
    drop(sweep, "versus");
  }

  /// Drops the keys that mean nothing beside the others.
  void settle_dependent_keys(Sweep& sweep, const WrittenCase& written_case) {
    const auto drop_unless = [&](bool holds, std::string_view key, bool is_excused, std::string_view reason) {
      const Sweep::Axis* axis = sweep.find(key);
      if (holds || !axis) return;
      if (!is_excused) refuse(axis->written_key, *sweep.table, reason);
      drop(sweep, key);
    };
    const WrittenKey* pass = written_case.winner("pass");
    drop_unless(has_value(sweep.find("pass"), [](const Json& value) { return value == "train"; }), "learning_rate",
                pass && (pass->precedence == WrittenKey::kFlag || !sweep.find("pass")),
                "applies only under `pass: train`; add that, or remove this");
    drop_unless(!sweep.versus.empty() || !has_value(sweep.find("max_regression"), &Json::is_number), "max_regression",
                written_case.winner("versus") != nullptr,
                "needs `versus`; add that, or gate against saved results with --baseline and --max-regression");
    drop_unless(!sweep.versus.empty() || !has_value(sweep.find("max_deviation"), &Json::is_number), "max_deviation",
                written_case.winner("versus") != nullptr, "needs `versus`; add that, or remove this");
    drop_unless(sweep.table->kind != Kind::function, "impl", false,
                "a `function` is its own implementation; remove this");
    drop_unless(sweep.table->kind != Kind::command ||
                    !has_value(sweep.find("method"), [](const Json& value) { return value == "quiet"; }),
                "method", false, "a command is always measured as `plain`; remove this");

    const Sweep::Axis* time = sweep.find("time");
    const Sweep::Axis* iterations = sweep.find("iterations");
    if (!time || !has_value(iterations, &Json::is_number)) return;
    const int lead = time->written_key.precedence - iterations->written_key.precedence;
    if (lead == 0) {
      mistakes_.add(iterations->written_key.written.key->place, "iterations",
                    "`time` sets a repeat's length too; keep one");
    }
    drop(sweep, lead > 0 ? "iterations" : "time");
  }

  void refuse(const WrittenKey& written_key, const KeyTable& table, std::string_view reason) {
    if (written_key.is_own()) refusals_.try_emplace(written_key.written.key, written_key.written, &table, reason);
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
  YamlStore& store_;
  Mistakes& mistakes_;
  std::span<const WrittenKey> overrides_;
  std::vector<Sweep> sweeps_;
  double cases_ = 0;
  std::set<const Yaml*> taken_;
  std::map<const Yaml*, Refusal> refusals_;
};

}  // namespace

const Sweep::Axis* Sweep::find(std::string_view key) const {
  const auto found = std::ranges::find_if(axes, [&](const Axis& axis) { return axis.written_key.name() == key; });
  return found == axes.end() ? nullptr : &*found;
}

double Sweep::size() const {
  double cases = 1;
  for (const Axis& axis : axes) cases *= axis.values.size();
  return cases;
}

std::vector<Sweep> sweeps_of(const Entry& entry, std::span<const WrittenKey> overrides, Settings& settings,
                             YamlStore& store, Mistakes& mistakes) {
  return SweepMaker(settings, store, mistakes).make(entry, overrides);
}

}  // namespace tbench::suite
