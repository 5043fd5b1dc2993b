#include "mem/allocation.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "mem/context_memory.h"
#include "mem/marks.h"

namespace clutch {
namespace {

Device& home_for(const Context& context, const AllocationRequest& request) {
  const bool stays = request.type == PointerType::device ||
                     (request.device && request.device->properties().is_gpu());
  return stays ? *request.device : pinning_device(context);
}

MemoryKind kind_for(const Context& context, PointerType type, const Device& home) {
  if (type == PointerType::device) return MemoryKind::device;
  // Fall back on pinned memory, which does all that managed memory does, only more slowly.
  const bool all_manage = std::ranges::all_of(context.devices(), [&](const Device* device) {
    return device->properties().has_managed_memory || !device->driver().is_peer(home.driver());
  });
  return all_manage && type != PointerType::host ? MemoryKind::managed : MemoryKind::pinned;
}

std::uint64_t slack_for(const AllocationRequest& request) {
  return std::max(request.alignment, device_alignment) - device_alignment;
}

/// Only a context with one device uses mirrors, because only the home device's kernels can follow
/// pointers into mirrored memory.
bool suits_mirror(const Context& context, PointerType type, const Device& home) {
  return type == PointerType::coarse_svm && home.properties().mirrors_svm &&
         context.devices().size() == 1;
}

Block take_memory(Context& context, const AllocationRequest& request, Device& home) {
  auto& memory = context.part<ContextMemory>();
  const std::uint64_t size = request.size + slack_for(request);
  try {
    if (suits_mirror(context, request.type, home))
      return memory.allocate(home, MemoryKind::mirrored, size);
  } catch (const Error& error) {
    if (error.code() != no_mirror) throw;
    log(LogLevel::info, "{} bytes of SVM are in pinned memory: {}", size, error.what());
  }
  return memory.allocate(home, kind_for(context, request.type, home), size);
}

}  // namespace

Device& pinning_device(const Context& context) {
  const auto devices = context.devices();
  const auto gpu = std::ranges::find_if(
      devices, [](const Device* device) { return !device->properties().streams_reach_pageable; });
  return gpu == devices.end() ? *devices.front() : **gpu;
}

Allocation::Allocation(Context& context, const AllocationRequest& request)
    : request_(request),
      home_(home_for(context, request)),
      block_(take_memory(context, request, home_)),
      kind_(block_.kind()),
      bytes_(ByteRange{0, request.size}.shifted(align_up(block_.address(), request.alignment))),
      mirror_(kind_ == MemoryKind::mirrored
                  ? std::make_unique<Mirror>(context.part<ContextMemory>(), home_)
                  : nullptr) {
  if (!settings().is_checking) return;
  mark_as_unset(context.part<ContextMemory>(), place_for(home_, {bytes_.begin}), bytes_.size());
}

Allocation::Allocation(Device& device, ByteRange bytes)
    : request_{PointerType::foreign, bytes.size(), &device},
      home_(device),
      kind_(MemoryKind::device),
      bytes_(bytes) {}

Allocation::~Allocation() {
  if (!advised_) return;
  try {
    for (const Advice advice : {Advice::not_read_mostly, Advice::no_preference}) {
      home_.driver().advise(bytes_.begin, bytes_.size(), advice);
    }
  } catch (...) {
    report_exception("withdrawing advice");
  }
}

bool Allocation::serves(const Device& device) const {
  if (kind_ == MemoryKind::device || mirror_) return &device == &home_;
  return device.properties().streams_reach_pageable || device.driver().is_peer(home_.driver());
}

Place Allocation::place_for(Device& device, Layout layout) const {
  if (kind_ == MemoryKind::pinned) return {on_host, layout};
  return {migrates_to(device) ? &device : &home_, layout, kind_};
}

void Allocation::advise(Device& device, ByteRange range, Advice advice) {
  advised_ = true;
  device.driver().advise(range.begin, range.size(), advice);
}

void Allocation::note_map(std::shared_ptr<const Mapping> mapping) {
  const std::uint64_t address = mapping->host.start;
  const std::lock_guard lock(mutex_);
  maps_.emplace(address, std::move(mapping));
}

std::shared_ptr<const Mapping> Allocation::take_map(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = maps_.equal_range(address);
  return first == last ? nullptr : std::move(maps_.extract(std::prev(last)).mapped());
}

}  // namespace clutch
