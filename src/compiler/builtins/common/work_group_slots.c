// The local memory of work_group.cl. This is C, as OpenCL C has local variables only in kernels.

#define LOCAL __attribute__((address_space(3)))

#ifdef CLUTCH_CPU
enum { most_sub_groups = 1024 };
#else
enum { most_sub_groups = 32 };
#endif

__attribute__((loader_uninitialized)) static LOCAL unsigned long slots[1 + most_sub_groups];

LOCAL unsigned long* __clutch_group_slots(void) { return slots; }
