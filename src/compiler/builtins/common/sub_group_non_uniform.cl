// The sub-group functions that work among whichever lanes reach them: votes, ballots, shuffles,
// rotations, and non-uniform and clustered arithmetic.

#include "collectives.h"

static Lanes ballot(bool vote) { return __clutch_ballot(__clutch_active_lanes(), vote); }

static uint4 to_vector(Lanes lanes) { return (uint4)(as_uint2((ulong)lanes), 0, 0); }

/// Bits past the largest sub-group's end count for nothing.
static Lanes to_lanes(uint4 vector) { return as_ulong(vector.lo) & every_lane(); }

static Lanes lanes_before(void) { return lanes_below(__clutch_lane()); }
static Lanes lanes_through(void) { return lanes_below(__clutch_lane() + 1); }

BUILTIN int sub_group_elect(void) { return ctz(__clutch_active_lanes()) == __clutch_lane(); }
BUILTIN int sub_group_non_uniform_any(int vote) { return ballot(vote != 0) != 0; }
BUILTIN int sub_group_non_uniform_all(int vote) { return ballot(vote == 0) == 0; }

BUILTIN uint4 sub_group_ballot(int vote) { return to_vector(ballot(vote != 0)); }

BUILTIN int sub_group_ballot_bit_extract(uint4 lanes, uint lane) {
  return as_ulong(lanes.lo) >> lane & 1;
}

BUILTIN int sub_group_inverse_ballot(uint4 lanes) {
  return sub_group_ballot_bit_extract(lanes, __clutch_lane());
}

BUILTIN uint sub_group_ballot_bit_count(uint4 lanes) { return popcount(to_lanes(lanes)); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 lanes) { return ctz(to_lanes(lanes)); }

BUILTIN uint sub_group_ballot_find_msb(uint4 lanes) {
  return 8 * sizeof(Lanes) - 1 - clz(to_lanes(lanes));
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 lanes) {
  return popcount(as_ulong(lanes.lo) & lanes_through());
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 lanes) {
  return popcount(as_ulong(lanes.lo) & lanes_before());
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return to_vector((Lanes)1 << __clutch_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return to_vector(lanes_before()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return to_vector(lanes_through()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return to_vector(every_lane() & ~lanes_before()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return to_vector(every_lane() & ~lanes_through()); }

/// The lane `delta` after this one, wrapping within its cluster.
static uint rotated_lane(uint delta, uint cluster) {
  return (__clutch_lane() & -cluster) | ((__clutch_lane() + delta) & (cluster - 1));
}

/// Defines a function that returns another lane's `x`.
#define SHUFFLE(T, name, source, ...)                            \
  BUILTIN T sub_group_##name(T x, __VA_ARGS__) {                 \
    return __clutch_shuffle(__clutch_active_lanes(), x, source); \
  }

#define BROADCAST_VECTOR(N, T)                                      \
  BUILTIN T##N sub_group_non_uniform_broadcast(T##N x, uint lane) { \
    const Lanes members = __clutch_active_lanes();                  \
    BY_ELEMENT(N, T, __clutch_shuffle(members, x[i], lane))         \
  }

#define EXCHANGES(T, ...)                                                                  \
  SHUFFLE(T, non_uniform_broadcast, lane, uint lane)                                       \
  SHUFFLE(T, shuffle, lane, uint lane)                                                     \
  SHUFFLE(T, shuffle_xor, __clutch_lane() ^ mask, uint mask)                               \
  SHUFFLE(T, shuffle_up, __clutch_lane() - delta, uint delta)                              \
  SHUFFLE(T, shuffle_down, __clutch_lane() + delta, uint delta)                            \
  SHUFFLE(T, rotate, rotated_lane(delta, __clutch_simd_width()), int delta)                \
  SHUFFLE(T, clustered_rotate, rotated_lane(delta, cluster), int delta, uint cluster)      \
  FOR_VECTORS(BROADCAST_VECTOR, T)                                                         \
  BUILTIN T sub_group_broadcast_first(T x) {                                               \
    const Lanes members = __clutch_active_lanes();                                         \
    return __clutch_shuffle(members, x, ctz(members));                                     \
  }                                                                                        \
  BUILTIN int sub_group_non_uniform_all_equal(T x) {                                       \
    const Lanes members = __clutch_active_lanes();                                         \
    return __clutch_ballot(members, x != __clutch_shuffle(members, x, ctz(members))) == 0; \
  }

FOR_SCALARS(EXCHANGES)

#define COLLECTIVE(T, extent, operation)                                                   \
  BUILTIN T sub_group_non_uniform_##extent##_##operation(T x) {                            \
    return __clutch_combine(op_##operation, extent, __clutch_active_lanes(), UINT_MAX, x); \
  }

#define ARITHMETIC(T, operation)                                                          \
  FOR_EXTENTS(COLLECTIVE, T, operation)                                                   \
  BUILTIN T sub_group_clustered_reduce_##operation(T x, uint cluster) {                   \
    return __clutch_combine(op_##operation, reduce, __clutch_active_lanes(), cluster, x); \
  }

FOR_SCALARS(ARITHMETIC, add)
FOR_SCALARS(ARITHMETIC, mul)
FOR_SCALARS(ARITHMETIC, min)
FOR_SCALARS(ARITHMETIC, max)
FOR_INTEGERS(ARITHMETIC, and)
FOR_INTEGERS(ARITHMETIC, or)
FOR_INTEGERS(ARITHMETIC, xor)

/// The logical operations need only a ballot, of the votes among `lanes`.
static int logical(Operation operation, Lanes lanes, int vote) {
  const Lanes votes = ballot(operation == op_and ? vote == 0 : vote != 0) & lanes;
  return operation == op_and ? votes == 0 : operation == op_or ? votes != 0 : popcount(votes) & 1;
}

#define LOGICAL(operation)                                                                      \
  BUILTIN int sub_group_non_uniform_reduce_logical_##operation(int vote) {                      \
    return logical(op_##operation, every_lane(), vote);                                         \
  }                                                                                             \
  BUILTIN int sub_group_non_uniform_scan_inclusive_logical_##operation(int vote) {              \
    return logical(op_##operation, lanes_through(), vote);                                      \
  }                                                                                             \
  BUILTIN int sub_group_non_uniform_scan_exclusive_logical_##operation(int vote) {              \
    return logical(op_##operation, lanes_before(), vote);                                       \
  }                                                                                             \
  BUILTIN int sub_group_clustered_reduce_logical_##operation(int vote, uint cluster) {          \
    return logical(op_##operation, lanes_below(cluster) << (__clutch_lane() & -cluster), vote); \
  }

LOGICAL(and)
LOGICAL(or)
LOGICAL(xor)
