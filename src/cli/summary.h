#pragma once

#include <istream>
#include <string>

namespace clutch::cli {

/// Tables of where the time in a trace went, by kernel, transfer, build and API call.
std::string summarise(std::istream& trace);

}  // namespace clutch::cli
