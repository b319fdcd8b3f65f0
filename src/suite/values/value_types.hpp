#pragma once

#include "suite/values/value.hpp"

// The forms that a value can take. Each one's `description` says what it is, and `type_of` finds a key's.
namespace tbench::suite {

// scalar_types.cpp
extern const ValueType kFlag, kCount, kSmallCount, kWhole, kInteger, kNumber, kNonNegative, kPositive, kPercentage,
    kDuration, kWait, kBytes, kText, kChoice, kCountOrChoice, kDevice, kExpression, kRegex, kPath, kImpl, kAverageBound,
    kLatencyBound, kModel, kPythonFunction, kProgram;

// list_types.cpp
extern const ValueType kShape, kSizes, kWindow, kMargins, kLength, kMargin, kLinePadding, kPadding, kAxes, kCpus,
    kCommand, kNames;

// mapping_types.cpp
extern const ValueType kFields, kMetric, kMetrics, kEnvironment, kData, kNumbers, kDims, kOptions, kVersus, kInputs,
    kNodes;

}  // namespace tbench::suite
