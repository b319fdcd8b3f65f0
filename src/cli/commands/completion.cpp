#include "cli/commands/completion.hpp"

#include <fmt/format.h>

#include <memory>

#include "suite/keys/key_table.hpp"
#include "suite/shipped.hpp"

namespace tbench {
namespace {

/// What a shell offers for an option's value, or for a command's positional arguments.
struct Offer {
  std::string words;
  bool paths = false;

  void add(const Option& option) {
    std::vector<std::string> all(option.choices.begin(), option.choices.end());
    if (option.value_name == "SUITE") all = suite::shipped_suites();
    if (option.value_name == "DEVICE") all = {"cpu", "cuda", "auto"};
    if (option.value_name == "KEY") all.assign(suite::all_key_names().begin(), suite::all_key_names().end());
    if (option.name == "NAME") {
      for (const suite::KeyTable& table : suite::key_tables()) all.emplace_back(table.subject);
    }
    for (const std::string& word : all) {
      // A file's name could hold anything, and these words go into a script.
      if (word.find_first_of(" \t\n'\"\\$`()*?[]{};&|<>") == std::string::npos)
        words += (words.empty() ? "" : " ") + word;
    }
    paths |= option.value_name == "FILE" || option.value_name == "DIR" || option.value_name == "SUITE";
  }
};

Offer offer_for(const Option& option) {
  Offer offer;
  offer.add(option);
  return offer;
}

Offer positional_offer(const Command& command) {
  Offer offer;
  for (const Option& option : command.options) {
    if (option.is_positional()) offer.add(option);
  }
  return offer;
}

/// The body of a function for both bash and zsh. It sets `offer` and `paths` from `command`, `previous` and `current`.
std::string choosing_script(std::span<const Command> commands) {
  std::string names, arms;
  const auto add_arm = [&](const std::string& pattern, const Offer& offer) {
    arms += fmt::format("    {}) offer='{}'{} ;;\n", pattern, offer.words, offer.paths ? " paths=yes" : "");
  };
  for (const Command& command : commands) {
    names += fmt::format("{} ", command.name);
    Offer flags{"--help"};
    for (const Option& option : command.options) {
      if (option.is_positional()) continue;
      flags.words += fmt::format(" {}", option.name);
      if (!option.is_flag()) add_arm(fmt::format("'{} {} '*", command.name, option.name), offer_for(option));
    }
    add_arm(fmt::format("'{} '*' -'*", command.name), flags);
    add_arm(fmt::format("'{} '*", command.name), positional_offer(command));
  }
  add_arm("' '*", {names + "--help --version"});
  return fmt::format("  case \"$command $previous $current\" in\n{}  esac\n", arms);
}

std::string bash_script(std::span<const Command> commands) {
  return fmt::format(R"sh(_tbench() {{
  local command='' previous=${{COMP_WORDS[COMP_CWORD - 1]}} current=${{COMP_WORDS[COMP_CWORD]}} offer='' paths=''
  if ((COMP_CWORD > 1)); then command=${{COMP_WORDS[1]}}; fi
{}  mapfile -t COMPREPLY < <(
    compgen -W "$offer" -- "$current"
    if [[ -n $paths ]]; then compgen -f -- "$current"; fi
  )
}}
complete -o filenames -F _tbench tbench
)sh",
                     choosing_script(commands));
}

std::string zsh_script(std::span<const Command> commands) {
  return fmt::format(R"sh(#compdef tbench
_tbench() {{
  local command='' previous=${{words[CURRENT-1]}} current=${{words[CURRENT]}} offer='' paths=''
  if ((CURRENT > 2)); then command=${{words[2]}}; fi
{}  compadd -- ${{=offer}}
  if [[ -n $paths ]]; then _files; fi
}}
if [[ ${{funcstack[1]}} == _tbench ]]; then _tbench; else compdef _tbench tbench; fi
)sh",
                     choosing_script(commands));
}

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + "'";
}

std::string fish_script(std::span<const Command> commands) {
  const auto values = [](const Offer& offer) {
    return fmt::format("{} -a '{}'", offer.paths ? "-F" : "-f", offer.words);
  };
  std::string script = "complete -c tbench -f\n";
  for (const Command& command : commands) {
    script += fmt::format("complete -c tbench -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          fish_quoted(command.help));
    const std::string start = fmt::format("complete -c tbench -n '__fish_seen_subcommand_from {}'", command.name);
    script += fmt::format("{} {}\n", start, values(positional_offer(command)));
    for (const Option& option : command.options) {
      if (option.is_positional()) continue;
      script += fmt::format("{} -l {} -d {}{}\n", start, option.name.substr(2), fish_quoted(option.help),
                            option.is_flag() ? "" : " -r " + values(offer_for(option)));
    }
  }
  return script;
}

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<std::string>();
  return {
      .name = "completion",
      .help = "Print the script that makes a shell complete tbench's commands and flags.",
      .examples = {"source <(tbench completion bash)  # in ~/.bashrc",
                   "source <(tbench completion zsh)  # in ~/.zshrc, after compinit",
                   "tbench completion fish > ~/.config/fish/completions/tbench.fish"},
      .options = {{"SHELL", shell.get(), "SHELL", "The shell", {"bash", "zsh", "fish"}, true}},
      .run =
          [shell] {
            const auto script = *shell == "bash" ? bash_script : *shell == "zsh" ? zsh_script : fish_script;
            fmt::print("{}", script(all_commands()));
            return 0;
          },
  };
}

}  // namespace tbench
