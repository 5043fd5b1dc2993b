// The part of KernelLaunch that asks a Chooser how to run.

#include <algorithm>

#include "program/kernel.h"
#include "program/kernel_launch.h"

namespace clutch {
namespace {

using Reach = boost::container::small_vector<ByteRange, 32>;

/// Fills in the addresses that each argument leads to. Returns false if the kernel may be given
/// others.
bool find_reach(const Kernel& kernel, const KernelInfo& info, Device& device, Reach& reach) {
  const Kernel::IndirectAccess& indirect = kernel.indirect_access();
  const auto is_empty = [](const std::vector<std::uint64_t>& list) { return list.empty(); };
  if (!indirect.any_of.empty() || !std::ranges::all_of(indirect.addresses, is_empty)) return false;

  reach.resize(info.arguments.size());
  for (std::size_t index = 0; index < reach.size(); ++index) {
    const Kernel::Pointer& pointer = kernel.pointer(index);
    if (!info.arguments[index].used || (!pointer.buffer.is_set() && pointer.address == 0)) continue;
    // An address may be used to reach any part of its allocation.
    const Ref<Buffer> buffer = pointer.buffer.is_set()
                                   ? pointer.buffer.lock()
                                   : kernel.pointer_table().find_for_kernel(pointer.address);
    if (!buffer || buffer->is_published()) return false;
    reach[index] = ByteRange{0, buffer->size()}.shifted(buffer->address_on(device));
  }
  return true;
}

}  // namespace

void KernelLaunch::choose(const Kernel& kernel, const NDRange& range, const Sizes& local_size,
                          bool recorded) {
  const KernelCode& base = *dispatch_.code();
  Reach reach;
  if (!find_reach(kernel, *base.info, device(), reach)) reach.clear();
  Signature signature(*base.info, range.global_size, local_size, kernel.values(),
                      {reach.data(), reach.size()});
  if (recorded && !base.info->prints && !refreshes_textures()) {
    recorded_ = std::make_unique<RecordedLaunch>(kernel.context(), dispatch_, std::move(signature));
  } else {
    // Recording makes a launch that never runs.
    dispatch_.follow(base.chooser->choose(kernel.context(), signature, recorded ? 0 : 1));
  }
}

}  // namespace clutch
