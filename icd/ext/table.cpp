#include "ext/table.h"

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "base/absence.h"
#include "ext/extension.h"
#include "mem/buffer.h"
#include "queue/queue.h"

namespace clutch::api {
namespace {

#define CLUTCH_LIST(extension) &extensions::extension,
constexpr std::array table{CLUTCH_EXTENSIONS(CLUTCH_LIST)};
#undef CLUTCH_LIST

bool is_of_the_language(const Extension& extension) {
  return extension.version == Extension::from_the_compiler;
}

bool has(const DeviceProperties& device, const Extension& extension) {
  if (is_of_the_language(extension)) return speaks(device, extension.name);
  return !extension.available || extension.available(device);
}

/// The extensions of OpenCL C that are given, and those of the API that are chosen, by name.
template <class Predicate>
NamedVersions list(std::span<const LanguageOption> language, Predicate chosen) {
  std::vector<LanguageOption> all(language.begin(), language.end());
  for (const Extension* extension : table) {
    if (is_of_the_language(*extension) || !chosen(*extension)) continue;
    all.push_back({extension->name, extension->version});
  }
  std::ranges::sort(all, {}, &LanguageOption::name);
  return named_versions(all);
}

template <class Subject>
void answer(Queries<Subject> Extension::* queries, Subject& subject,
            std::span<Device* const> devices, cl_uint name, const InfoReply& reply) {
  for (const Extension* extension : table) {
    const auto has_it = [&](Device* device) { return has(device->properties(), *extension); };
    if (!(extension->*queries) || std::ranges::none_of(devices, has_it)) continue;
    (extension->*queries)(subject, name, reply);
    if (reply.answered()) return;
  }
  // Programs try other vendors' queries on a device, to learn whose it is.
  if (std::is_same_v<Subject, Device>) {
    throw Absence(CL_INVALID_VALUE, format("this device has no query {:#06x}", name));
  }
  fail_unknown_query(name);
}

}  // namespace

NamedVersions platform_extensions() {
  return list({}, [](const Extension& extension) { return !extension.available; });
}

NamedVersions device_extensions(const DeviceProperties& device) {
  return list(language_extensions(device.target.family),
              [&](const Extension& extension) { return has(device, extension); });
}

void* find_extension_function(std::string_view name) {
  for (const Extension* extension : table) {
    if (void* function = extension->functions ? extension->functions(name) : nullptr) {
      return function;
    }
  }
  return nullptr;
}

void answer_extension_query(Device& device, cl_device_info name, const InfoReply& reply) {
  answer(&Extension::device_queries, device, std::array{&device}, name, reply);
}

void answer_extension_query(Queue& queue, cl_command_queue_info name, const InfoReply& reply) {
  answer(&Extension::queue_queries, queue, std::array{&queue.device()}, name, reply);
}

void answer_extension_query(Buffer& memory, cl_mem_info name, const InfoReply& reply) {
  answer(&Extension::memory_queries, memory, memory.context().devices(), name, reply);
}

}  // namespace clutch::api
