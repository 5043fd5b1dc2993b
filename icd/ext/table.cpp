#include "ext/table.h"

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <utility>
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

/// The extensions that applications most often look for, the commonest first. The lists begin with
/// these, so that a list that is cut short still has them.
constexpr std::array commonest = std::to_array<std::string_view>({
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_icd",
    "cl_khr_gl_sharing",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_byte_addressable_store",
    "cl_nv_device_attribute_query",
    "cl_amd_device_attribute_query",
    "cl_nv_compiler_options",
    "cl_nv_pragma_unroll",
    "cl_khr_3d_image_writes",
    "cl_khr_image2d_from_buffer",
    "cl_khr_device_uuid",
    "cl_khr_pci_bus_info",
    "cl_khr_subgroups",
    "cl_khr_il_program",
    "cl_intel_unified_shared_memory",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroup_ballot",
    "cl_ext_float_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_depth_images",
    "cl_khr_command_buffer",
});

/// Applications read the extension names into fixed arrays, which are seldom smaller than this
/// size, and give up if the query fails.
constexpr std::size_t smallest_fixed_array = 1024;

bool is_of_the_language(const Extension& extension) {
  return extension.version == Extension::from_the_compiler;
}

bool has(const DeviceProperties& device, const Extension& extension) {
  if (is_of_the_language(extension)) return speaks(device, extension.name);
  return !extension.available || extension.available(device);
}

/// Lists the OpenCL C extensions in `language`, and the API extensions that `chosen` accepts. The
/// commonest extensions come first, and the rest follow by name.
template <class Predicate>
NamedVersions list(std::span<const LanguageOption> language, Predicate chosen) {
  std::vector<LanguageOption> all(language.begin(), language.end());
  for (const Extension* extension : table) {
    if (is_of_the_language(*extension) || !chosen(*extension)) continue;
    all.push_back({extension->name, extension->version});
  }
  // SYCL's runtime asks for this list very often. So the commonest extensions are moved to the
  // front first, and the sort's comparisons need not search `commonest`.
  auto rest = all.begin();
  for (const std::string_view name : commonest) {
    const auto found = std::ranges::find(rest, all.end(), name, &LanguageOption::name);
    if (found != all.end()) std::iter_swap(rest++, found);
  }
  std::ranges::sort(rest, all.end(), {}, &LanguageOption::name);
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
  // The GPUs have every OpenCL C extension that the CPU device has.
  return list(language_extensions(TargetFamily::cpu),
              [](const Extension& extension) { return !extension.available; });
}

NamedVersions device_extensions(const DeviceProperties& device) {
  return list(language_extensions(device.target.family),
              [&](const Extension& extension) { return has(device, extension); });
}

void answer_extension_names(const NamedVersions& extensions, const InfoReply& reply) {
  const bool may_cut = reply.room() >= smallest_fixed_array;
  reply.string(names_of(extensions, may_cut ? reply.room() - 1 : SIZE_MAX));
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
