// The static C++ runtime and LLVM call two functions that glibc added after 2.34. Defining them
// here lets a build from a newer system load on Ubuntu 22.04 and RHEL 9.

#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>

#include <cstdint>
#include <cstdlib>
#include <span>

#if __GLIBC_PREREQ(2, 35)
/// Fills in only the field that the unwinder reads.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  result->dlfo_map_start = address;
  const auto visit = [](dl_phdr_info* object, std::size_t, void* answer) {
    auto& found = *static_cast<dl_find_object*>(answer);
    const auto wanted = reinterpret_cast<std::uintptr_t>(found.dlfo_map_start);
    bool holds = false;
    found.dlfo_eh_frame = nullptr;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
      holds |= segment.p_type == PT_LOAD && wanted - start < segment.p_memsz;
      if (segment.p_type == DLFO_EH_SEGMENT_TYPE)
        found.dlfo_eh_frame = reinterpret_cast<void*>(start);
    }
    return holds ? 1 : 0;
  };
  return dl_iterate_phdr(visit, result) == 1 ? 0 : -1;
}
#endif

#if __GLIBC_PREREQ(2, 36)
std::uint32_t arc4random() noexcept {
  std::uint32_t bits = 0;
  return getrandom(&bits, sizeof bits, 0) == sizeof bits ? bits
                                                         : static_cast<std::uint32_t>(random());
}
#endif
