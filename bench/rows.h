#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "subject.h"

namespace bench {

/// One figure of the report.
struct Row {
  std::string name;
  const char* unit;
  std::string description;
  /// Gives the median after a warm-up, and throws if the work's result is wrong. Bulk transfers
  /// move `count` words.
  std::function<double(Subject& subject, std::size_t count)> measure;
};

std::vector<Row> all_rows();

}  // namespace bench
