// The part of KernelLaunch that only kernels with images need.

#include <cstring>

#include "mem/image.h"
#include "program/kernel.h"
#include "program/kernel_launch.h"
#include "program/specializations.h"

namespace clutch {
namespace {

/// The launch holds it by now.
const Image& image_at(const Kernel& kernel, std::size_t index) {
  return static_cast<const Image&>(*kernel.pointer(index).buffer.peek());
}

Specializations::Constants constants_of(const Kernel& kernel, const Device& device) {
  Specializations::Constants constants;
  for (const ArgumentInfo& argument : kernel.info().arguments) {
    std::uint32_t constant = 0;
    if (argument.kind == ArgumentInfo::Kind::image) {
      const Image& image = image_at(kernel, constants.size());
      constant = image.descriptor().format;
      if (!argument.written && ImageTexture::suits(image, device)) constant |= texture_offered;
    } else if (argument.kind == ArgumentInfo::Kind::sampler) {
      std::memcpy(&constant, &kernel.values()[argument.offset], sizeof(SamplerBits));
    }
    constants.push_back(constant);
  }
  return constants;
}

}  // namespace

void KernelLaunch::specialize(const Kernel& kernel, std::size_t index, std::uint64_t items,
                              const Sizes& local_size) {
  Specializations::Launch launch{.kernel = index,
                                 .constants = constants_of(kernel, program_->device()),
                                 .variant = code_->executable->variant,
                                 .items = items,
                                 .group_size = local_size[0] * local_size[1] * local_size[2]};
  const KernelCode* code = program_->specializations().find(launch);
  if (code && !pack_textures(kernel, *code->info)) {
    for (std::uint32_t& constant : launch.constants) constant &= ~texture_offered;
    code = program_->specializations().find(launch);
  }
  if (code) code_ = code;
}

bool KernelLaunch::pack_textures(const Kernel& kernel, const KernelInfo& variant) {
  const auto texture_at = [&](std::size_t index) {
    return variant.arguments[index].textured
               ? &image_at(kernel, index).texture_on(program_->device())
               : nullptr;
  };
  for (std::size_t index = 0; index < variant.arguments.size(); ++index) {
    if (const ImageTexture* texture = texture_at(index); texture && !*texture) return false;
  }
  for (std::size_t index = 0; index < variant.arguments.size(); ++index) {
    ImageTexture* texture = texture_at(index);
    if (!texture) continue;
    const std::uint16_t handle = texture->handle();
    std::memcpy(&parameters_[variant.arguments[index].offset + offsetof(ImageDescriptor, format)],
                &handle, sizeof handle);
    if (texture->is_copy()) texture_copies_.push_back(texture);
  }
  return true;
}

}  // namespace clutch
