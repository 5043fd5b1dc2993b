#include "entry.h"

#include <string_view>

namespace clutch::api {

cl_int report_failure(const std::source_location& entry_point) noexcept {
  // The compiler gives a whole signature: "cl_int clutch::api::clFinish(cl_command_queue)".
  std::string_view name = entry_point.function_name();
  name = name.substr(0, name.find('('));
  return report_exception(name.substr(name.find_last_of(": ") + 1));
}

}  // namespace clutch::api
