#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "subject.h"

namespace bench {

/// One figure of the report.
struct Row {
  const char* name;
  const char* unit;
  const char* description;
  /// Gives the median after a warm-up, and throws if the work's result is wrong. Bulk transfers
  /// move `count` words.
  std::function<double(Subject& subject, std::size_t count)> measure;
};

std::vector<Row> all_rows();

}  // namespace bench
