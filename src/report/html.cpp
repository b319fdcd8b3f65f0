#include <map>

#include "base/error.hpp"
#include "report/page/assets.hpp"
#include "report/page/data.hpp"
#include "report/page/plain.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"

namespace tbench {
namespace {

/// With no `<` in it, JSON cannot end the element that holds it.
std::string script_safe(std::string_view json) {
  std::string safe;
  for (size_t next = json.find('<'); next != json.npos; next = json.find('<')) {
    safe.append(json.substr(0, next)).append("\\u003c");
    json.remove_prefix(next + 1);
  }
  return safe.append(json);
}

/// Replaces each `{{name}}`. What is put in is never searched again, so users' text cannot name a part.
std::string filled(std::string_view page, const std::map<std::string_view, std::string_view>& parts) {
  std::string text;
  for (size_t start = page.find("{{"); start != page.npos; start = page.find("{{")) {
    const size_t end = page.find("}}", start);
    text.append(page.substr(0, start)).append(parts.at(page.substr(start + 2, end - start - 2)));
    page.remove_prefix(end + 2);
  }
  return text.append(page);
}

}  // namespace

void require_chart_library() {
  if (*tbench_page_chart_library != '\0') return;
  throw UsageError(
      "--html needs the chart library, and this tbench was built without it. Install Python's plotly package, or "
      "configure with -DTBENCH_PLOTLY=PATH/plotly.min.js, and build again. The other reports work without it");
}

std::string html_report(const Report& report) {
  require_chart_library();
  const Document document = document_of(report);
  std::string answer, plain;
  for (const Section& section : document.sections)
    (section.topic == Topic::answer ? answer : plain) += section_html(section);
  return filled(tbench_page_html, {{"title", markup_text(document.title)},
                                   {"subtitle", markup_text(document.subtitle)},
                                   {"verdict", markup_text(document.verdict.text)},
                                   {"summary", markup_text(document.summary)},
                                   {"tone", name_of(document.verdict.tone)},
                                   {"answer", answer},
                                   {"plain", plain},
                                   {"style", tbench_page_style},
                                   {"data", script_safe(page_data(report, document))},
                                   {"chart_library", tbench_page_chart_library},
                                   {"script", tbench_page_script}});
}

}  // namespace tbench
