#include "ext/extension.h"

namespace clutch::api {

// The extension adds a flag, whose rules are in core/memory_flags.cpp and in each
// command that writes.
const Extension extensions::immutable_memory{.name = "cl_ext_immutable_memory_objects"};

}  // namespace clutch::api
