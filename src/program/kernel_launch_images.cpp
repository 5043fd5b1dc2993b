// The part of KernelLaunch that only kernels with images need.

#include <cstring>

#include "mem/image.h"
#include "program/kernel.h"
#include "program/kernel_launch.h"
#include "program/specializations.h"

namespace clutch {
namespace {

const Image& image_at(const Kernel& kernel, std::size_t index) {
  return static_cast<const Image&>(*kernel.pointer(index).buffer);
}

Specializations::Constants constants_of(const Kernel& kernel) {
  Specializations::Constants constants;
  for (const ArgumentInfo& argument : kernel.info().arguments) {
    std::uint32_t constant = 0;
    if (argument.kind == ArgumentInfo::Kind::image) {
      constant = image_at(kernel, constants.size()).descriptor().format;
    } else if (argument.kind == ArgumentInfo::Kind::sampler) {
      std::memcpy(&constant, &kernel.values()[argument.offset], sizeof(SamplerBits));
    }
    constants.push_back(constant);
  }
  return constants;
}

std::uint64_t product(const Sizes& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

}  // namespace

void KernelLaunch::specialize(const Kernel& kernel, std::size_t index, const NDRange& range,
                              const Sizes& local_size) {
  const Specializations::Launch launch{.kernel = index,
                                       .constants = constants_of(kernel),
                                       .variant = code_->executable->variant,
                                       .items = product(range.global_size),
                                       .group_size = product(local_size)};
  if (const KernelCode* code = program_->specializations().find(launch)) code_ = code;
}

}  // namespace clutch
