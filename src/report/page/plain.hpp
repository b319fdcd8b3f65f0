#pragma once

#include <string>

#include "report/document.hpp"

namespace tbench {

/// A section as HTML that needs no script.
std::string section_html(const Section& section);

}  // namespace tbench
