#pragma once

#include <string>
#include <vector>

namespace clutch {

/// Links one ELF object into a shared object with lld. If it leaves symbols undefined, they must be
/// in `libraries`, which are sonames of this system's.
std::string link_shared_object(const std::string& object,
                               const std::vector<const char*>& libraries = {});

}  // namespace clutch
