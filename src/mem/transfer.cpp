#include "mem/transfer.h"

#include <algorithm>
#include <cstring>

#include "base/bulk_copy.h"

namespace clutch {
namespace {

/// Calls `copy(destination, source)` with the start of each row.
template <class CopyRow>
void for_each_row(const Transfer& transfer, CopyRow copy) {
  for (std::uint64_t z = 0; z < transfer.extent.slices; ++z) {
    for (std::uint64_t y = 0; y < transfer.extent.rows; ++y) {
      copy(transfer.destination.layout.row(y, z), transfer.source.layout.row(y, z));
    }
  }
}

CopyDirection direction_of(const Transfer& transfer) {
  if (transfer.source.location == on_host) return CopyDirection::to_device;
  return transfer.destination.location == on_host ? CopyDirection::to_host
                                                  : CopyDirection::within_device;
}

}  // namespace

Transfer Transfer::simplified() const {
  Transfer result = *this;
  Extent& box = result.extent;
  Layout& to = result.destination.layout;
  Layout& from = result.source.layout;
  const auto join_rows = [&] {
    if (to.row_pitch != box.width || from.row_pitch != box.width) return;
    box.width *= box.rows;
    box.rows = 1;
  };

  join_rows();
  if (box.rows == 1) {
    to.row_pitch = to.slice_pitch;
    from.row_pitch = from.slice_pitch;
  }
  if (to.slice_pitch == to.row_pitch * box.rows && from.slice_pitch == from.row_pitch * box.rows) {
    box.rows *= box.slices;
    box.slices = 1;
    join_rows();
  }
  return result;
}

bool Transfer::streams_reach_host() const {
  const ByteRange host = host_span();
  return device()->properties().streams_reach_pageable ||
         device()->driver().is_pinned(host_pointer(host.begin), host.size());
}

void Transfer::count(Device& host) const {
  const auto account_of = [&](const Place& place) -> MemoryAccount& {
    return place.location ? place.location->account(place.kind) : host.account(MemoryKind::pinned);
  };
  account_of(destination).bytes_in += extent.bytes();
  account_of(source).bytes_out += extent.bytes();
}

void Transfer::issue(StreamHandle stream) const {
  count(*device());
  Driver& driver = device()->driver();
  const CopyDirection direction = direction_of(*this);
  const Layout& to = destination.layout;
  const Layout& from = source.layout;

  if (source.location != on_host && source.location != device()) {
    for_each_row(*this, [&](std::uint64_t row_to, std::uint64_t row_from) {
      driver.copy_from_peer(stream, row_to, source.location->driver(), row_from, extent.width);
    });
  } else if (extent.rows == 1 ||
             std::max(to.row_pitch, from.row_pitch) > device()->properties().max_pitch) {
    for_each_row(*this, [&](std::uint64_t row_to, std::uint64_t row_from) {
      driver.copy(stream, direction, row_to, row_from, extent.width);
    });
  } else {
    for (std::uint64_t z = 0; z < extent.slices; ++z) {
      driver.copy_rows(stream, direction, {to.row(0, z), to.row_pitch},
                       {from.row(0, z), from.row_pitch}, extent.width, extent.rows);
    }
  }
}

void Transfer::copy_on_host(Stores stores) const {
  for_each_row(*this, [&](std::uint64_t to, std::uint64_t from) {
    if (stores == Stores::past_cache) {
      copy_past_cache(host_pointer(to), host_pointer(from), extent.width);
    } else if (to != from) {
      // An application may read a USE_HOST_PTR buffer into its own host memory.
      std::memmove(host_pointer(to), host_pointer(from), extent.width);
    }
  });
}

}  // namespace clutch
