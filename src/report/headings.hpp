#pragma once

// The lines that open and close a Document.

#include <string>

#include "report/report.hpp"

namespace tbench {

std::string title_text(const Report& report);
/// The machine and the time, or the runs that are compared.
std::string subtitle_text(const Report& report);
/// One word, such as "PASS".
Cell headline(const Report& report);
/// How many cases had each status and each verdict.
std::string summary_text(const Report& report);

}  // namespace tbench
