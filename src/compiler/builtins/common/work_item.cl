// The work-item functions. abi/launch_block.h says how they follow from a launch.

#include "overloads.h"
#include "primitives.h"

static uint group_size(uint axis) {
  const uint3 required = __clutch_required_size();
  return required.x != 0 ? along(axis, required.x, required.y, required.z)
                         : __clutch_group_size(axis);
}

/// The fast variant's ids and sizes are below 2^31. Knowing that, the optimiser computes indices in
/// 32 bits, whether the kernel keeps them in an int or a size_t.
static size_t small(int value) {
  __builtin_assume(value >= 0);
  return (uint)value;
}

BUILTIN uint get_work_dim(void) { return __clutch_launch()->work_dim; }

BUILTIN size_t get_local_id(uint axis) { return axis < 3 ? __clutch_local_id(axis) : 0; }

BUILTIN size_t get_local_size(uint axis) { return axis < 3 ? group_size(axis) : 1; }

BUILTIN size_t get_enqueued_local_size(uint axis) {
  if (axis >= 3) return 1;
  if (__clutch_fast_variant() || __clutch_required_size().x != 0) return group_size(axis);
  return __clutch_launch()->enqueued_local_size[axis];
}

BUILTIN size_t get_group_id(uint axis) {
  if (axis >= 3) return 0;
  if (__clutch_fast_variant()) return __clutch_group_id(axis);
  return __clutch_launch()->group_base[axis] + __clutch_group_id(axis);
}

BUILTIN size_t get_global_offset(uint axis) {
  return axis >= 3 || __clutch_fast_variant() ? 0 : __clutch_launch()->global_offset[axis];
}

BUILTIN size_t get_global_size(uint axis) {
  if (axis >= 3) return 1;
  const ulong size = __clutch_launch()->global_size[axis];
  return __clutch_fast_variant() ? size & INT_MAX : size;
}

BUILTIN size_t get_num_groups(uint axis) {
  if (axis >= 3) return 1;
  if (__clutch_fast_variant()) return __clutch_group_count(axis);
  return (get_global_size(axis) - 1) / get_enqueued_local_size(axis) + 1;
}

static size_t id_in_range(uint axis) {
  if (axis >= 3) return 0;
  if (__clutch_fast_variant()) {
    return small((int)__clutch_group_id(axis) * (int)group_size(axis) +
                 (int)__clutch_local_id(axis));
  }
  return get_group_id(axis) * get_enqueued_local_size(axis) + __clutch_local_id(axis);
}

/// The compiler calls this at the start of a kernel whose launches may be rounded up.
bool __clutch_is_beyond_range(uint axis) {
  const ulong size = __clutch_launch()->global_size[axis];
  const size_t id = id_in_range(axis);
  return __clutch_fast_variant() ? (uint)id >= (uint)size : id >= size;
}

BUILTIN size_t get_global_id(uint axis) { return get_global_offset(axis) + id_in_range(axis); }

BUILTIN size_t get_global_linear_id(void) {
  return (id_in_range(2) * get_global_size(1) + id_in_range(1)) * get_global_size(0) +
         id_in_range(0);
}

BUILTIN size_t get_local_linear_id(void) {
  return (__clutch_local_id(2) * group_size(1) + __clutch_local_id(1)) * group_size(0) +
         __clutch_local_id(0);
}
