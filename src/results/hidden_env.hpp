#pragma once

// A value that a `${NAME}` puts into `env` may be a secret. A result holds the text as written, and a fingerprint.

#include <string>
#include <string_view>
#include <vector>

#include "base/secrets.hpp"
#include "results/result.hpp"

namespace tbench {

/// Replaces the values in `env` and `versus.env` of the result's `params` by those of `written`, which has the same
/// form, and takes their fingerprints.
void hide_env(Result& result, const Params& written);

/// Masks what programs and libraries may have said in a result.
void mask_messages(Result& result, const Mask& mask);

/// The same two for a file that was stored with the values in it.
void hide_stored_env(Results& results);

/// The entries of `env` that are written alike in both, and surely had another value.
std::vector<std::string> changed_variables(const Result& before, const Result& after);

}  // namespace tbench
