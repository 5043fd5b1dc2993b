#include <cstddef>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "boundary/absent.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "device/context.h"
#include "mem/buffer.h"
#include "program/kernel.h"
#include "program/program.h"
#include "queue/queue.h"

namespace clutch::api {
namespace {

// These checks show that no slot is left null: the enum refuses a name that is listed twice, and
// the assertion counts as many names as OpenCL 3.0 has slots.
#define CLUTCH_NUMBER(name, ...) slot_##name,
enum Slot {
  CLUTCH_ENTRY_POINTS(CLUTCH_NUMBER) CLUTCH_ABSENT_ENTRY_POINTS(CLUTCH_NUMBER)
      CLUTCH_DIRECT3D_ENTRY_POINTS(CLUTCH_NUMBER) slot_count
};
#undef CLUTCH_NUMBER
static_assert(slot_count ==
              offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 1);

template <class Result, class... Parameters>
Result result_of(Result (*)(Parameters...));

/// Implements an entry point of an absent feature. Checks the handle in the first argument, and
/// then fails with `code`, which is either returned or stored in the last argument.
template <class Result, class First, class... Rest>
Result refuse(const char* entry_point, cl_int code, const char* feature, First first,
              Rest... rest) noexcept {
  try {
    if constexpr (requires { HandleTraits<First>::invalid; }) unwrap(first);
    fail(code, "Clutch does not offer {}", feature);
  } catch (...) {
    code = report_exception(entry_point);
  }
  if constexpr (std::is_same_v<Result, cl_int>) {
    return code;
  } else {
    [[maybe_unused]] const auto last = std::get<sizeof...(Rest)>(std::tuple(first, rest...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
      if (last) *last = code;
    }
    return Result();
  }
}

template <class Result>
Result refuse_direct3d() {
  if constexpr (std::is_same_v<Result, cl_int>) return CL_INVALID_OPERATION;
  return Result();
}

cl_icd_dispatch make_table() noexcept {
  cl_icd_dispatch table{};
#define CLUTCH_FILL(name) table.name = api::name;
  CLUTCH_ENTRY_POINTS(CLUTCH_FILL)
#undef CLUTCH_FILL
#define CLUTCH_FILL(name, code, feature)                                            \
  table.name = [](auto... arguments) {                                              \
    return refuse<decltype(result_of(::name))>(#name, code, feature, arguments...); \
  };
  CLUTCH_ABSENT_ENTRY_POINTS(CLUTCH_FILL)
#undef CLUTCH_FILL
#define CLUTCH_FILL(name, Result) table.name = reinterpret_cast<void*>(refuse_direct3d<Result>);
  CLUTCH_DIRECT3D_ENTRY_POINTS(CLUTCH_FILL)
#undef CLUTCH_FILL
  return table;
}

/// The dispatch table, with room for the one slot that OpenCL 3.1 adds. If the Khronos headers
/// already have that slot, `spare` is unused.
struct Table {
  Table() noexcept : named(make_table()) {
    const auto added = api::clGetKernelSuggestedLocalWorkSize;
    std::memcpy(reinterpret_cast<char*>(this) + slot_count * sizeof added, &added, sizeof added);
  }

  cl_icd_dispatch named;
  void* spare = nullptr;
};

const Table filled_table;

}  // namespace

const void* dispatch_table() { return &filled_table; }

}  // namespace clutch::api
