#pragma once

#include "base/params.hpp"

namespace tbench {

/// The JSON Schema of a suite, for editors. It knows each key and its usual spellings; only `load_suite` knows all.
Json suite_schema();

}  // namespace tbench
