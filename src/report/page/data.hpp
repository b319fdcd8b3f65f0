#pragma once

#include <string>

#include "report/report.hpp"

namespace tbench {

/// The JSON that the page's script reads: the Document, the cases, and the points of its charts.
std::string page_data(const Report& report, const Document& document);

}  // namespace tbench
