#include "ext/extension.h"

namespace clutch::api {

// The extension adds a context property, which program/zeroing.h turns into options
// for the compiler.
const Extension extensions::initialize_memory{.name = "cl_khr_initialize_memory"};

}  // namespace clutch::api
