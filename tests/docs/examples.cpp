#include "docs/examples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace tbench::test {
namespace {

/// The words of one command as a shell splits them, with variables left as they are.
std::vector<std::string> shell_words(std::string_view line) {
  static const RE2 kWord(R"re( *((?:'[^']*'|"[^"]*"|[^\s'"|&;<>()#])+))re");
  static const RE2 kQuoted(R"re('([^']*)'|"([^"]*)")re");
  std::vector<std::string> words;
  for (std::string word; RE2::Consume(&line, kWord, &word);) {
    // The 2 of `2>` belongs to the redirection.
    if (word == "2" && line.starts_with('>')) break;
    RE2::GlobalReplace(&word, kQuoted, R"(\1\2)");
    words.push_back(word);
  }
  return words;
}

void add_block(Examples& examples, const std::string& language, const std::string& text) {
  const bool is_yaml = language == "yaml" || language == "yml";
  const bool is_workflow = is_yaml && RE2::PartialMatch(text, R"((?m)^[ -]*(jobs|steps|script|uses|run):)");
  if (is_workflow || language == "sh" || language == "bash" || language == "console") {
    std::ranges::move(examples_in_script(text).command_lines, std::back_inserter(examples.command_lines));
  } else if (is_yaml) {
    (RE2::PartialMatch(text, "(?m)^(cases|include):") ? examples.suites : examples.cases).push_back(text);
  }
}

void add_prose(Examples& examples, std::string_view prose, const std::vector<std::string_view>& commands) {
  static const RE2 kCode("`([^`]+)`");
  const RE2 command_line(fmt::format(R"((?:\w+=\S* )*(?:\S*/)?tbench (.+)|((?:{}) .+))", fmt::join(commands, "|")));
  for (std::string code; RE2::FindAndConsume(&prose, kCode, &code);) {
    std::ranges::replace(code, '\n', ' ');
    // In a table, a bar is escaped.
    RE2::GlobalReplace(&code, R"(\\\|)", "|");
    if (code.starts_with("--case '")) code.insert(0, "run ");
    std::string after_program, bare;
    if (!RE2::FullMatch(code, command_line, &after_program, &bare)) continue;
    examples.command_lines.push_back({shell_words(after_program + bare), true});
  }
}

}  // namespace

Examples examples_in_markdown(std::string_view page, const std::vector<std::string_view>& commands) {
  static const RE2 kProseAndBlock(R"((?sm)(.*?)^( *)```(\w*)\n(.*?)^ *```$)");
  Examples examples;
  for (std::string prose, indent, language, text;
       RE2::Consume(&page, kProseAndBlock, &prose, &indent, &language, &text);) {
    add_prose(examples, prose, commands);
    if (!indent.empty()) RE2::GlobalReplace(&text, "(?m)^" + indent, "");
    add_block(examples, language, text);
  }
  add_prose(examples, page, commands);
  return examples;
}

Examples examples_in_script(std::string script) {
  static const RE2 kProgram(R"((?m)(?:^[ $-]*|[(;|&]|\b(?:run:|if|then|do) ) *(?:\w+=\S* +)*(?:[^\s#]*/)?tbench +)");
  RE2::GlobalReplace(&script, R"((?m)\\\n|^ *#.*)", "");
  Examples examples;
  for (std::string_view rest = script; RE2::FindAndConsume(&rest, kProgram);) {
    examples.command_lines.push_back({shell_words(rest)});
  }
  return examples;
}

}  // namespace tbench::test
