#include "suite/values/value_types.hpp"

namespace tbench::suite {

const ValueType& type_of(const Key& key) {
  switch (key.type) {
      // clang-format off
    case KeyType::flag: return kFlag;
    case KeyType::count: return kCount;
    case KeyType::whole: return kWhole;
    case KeyType::integer: return kInteger;
    case KeyType::number: return kPositive;
    case KeyType::real: return kNumber;
    case KeyType::text: return kText;
    case KeyType::choice: return kChoice;
    case KeyType::shape: return kShape;
    case KeyType::sizes: return kSizes;
    case KeyType::window: return key.axes == 1 ? kLength : kWindow;
    case KeyType::margins: return key.axes == 1 ? kMargin : kMargins;
    case KeyType::padding: return key.axes == 1 ? kLinePadding : kPadding;
    case KeyType::axes: return kAxes;
    case KeyType::small_count: return kSmallCount;
    case KeyType::non_negative: return kNonNegative;
    case KeyType::percentage: return kPercentage;
    case KeyType::duration: return kDuration;
    case KeyType::wait: return kWait;
    case KeyType::bytes: return kBytes;
    case KeyType::count_or_choice: return kCountOrChoice;
    case KeyType::average_bound: return kAverageBound;
    case KeyType::latency_bound: return kLatencyBound;
    case KeyType::device: return kDevice;
    case KeyType::expression: return kExpression;
    case KeyType::regex: return kRegex;
    case KeyType::path: return kPath;
    case KeyType::impl: return kImpl;
    case KeyType::function: return kPythonFunction;
    case KeyType::program: return kProgram;
    case KeyType::cpus: return kCpus;
    case KeyType::command: return kCommand;
    case KeyType::names: return kNames;
    case KeyType::fields: return kFields;
    case KeyType::metric: return key.fields.empty() ? kMetrics : kMetric;
    case KeyType::environment: return kEnvironment;
    case KeyType::data: return kData;
    case KeyType::numbers: return kNumbers;
    case KeyType::model: return kModel;
    case KeyType::dims: return kDims;
    case KeyType::options: return kOptions;
    case KeyType::versus: return kVersus;
    case KeyType::inputs: return kInputs;
    case KeyType::nodes: return kNodes;
      // clang-format on
  }
  throw Error("a key has an unknown type");
}

}  // namespace tbench::suite
