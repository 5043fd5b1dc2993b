#include "boundary/entry.h"

#include <string_view>

#include "base/forks.h"

namespace clutch::api {
namespace {

/// Extracts the function's name from the signature that the compiler gives, such as "cl_int
/// clutch::api::clFinish(cl_command_queue)".
std::string_view name_of(const std::source_location& entry_point) {
  constexpr std::string_view unnamed = "(anonymous namespace)";
  std::string_view name = entry_point.function_name();
  if (name.substr(0, name.find(')') + 1).ends_with(unnamed)) name.remove_prefix(name.find(')'));
  name = name.substr(0, name.find('('));
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace

cl_int report_failure(const std::source_location& entry_point) noexcept {
  return report_exception(name_of(entry_point));
}

Call::Call(const std::source_location& entry_point) {
  require_not_forked();
  if (tracing()) traced_.emplace("api", name_of(entry_point));
}

}  // namespace clutch::api
