// The part of KernelLaunch that only kernels with images need.

#include <cstring>
#include <utility>

#include "mem/image.h"
#include "program/kernel.h"
#include "program/kernel_launch.h"
#include "program/specializations.h"

namespace clutch {
namespace {

/// The launch holds the image by now, if the kernel uses it.
const Image& image_at(const Kernel& kernel, std::size_t index) {
  return static_cast<const Image&>(*kernel.pointer(index).buffer.peek());
}

Specializations::Constants constants_of(const Kernel& kernel, const KernelInfo& variant,
                                        const Device& device) {
  Specializations::Constants constants;
  for (const ArgumentInfo& argument : variant.arguments) {
    std::uint32_t constant = 0;
    if (argument.kind == ArgumentInfo::Kind::image && argument.used) {
      const Image& image = image_at(kernel, constants.size());
      constant = image.descriptor().format;
      if (!argument.written && ImageTexture::suits(image.shape(), device))
        constant |= texture_offered;
    } else if (argument.kind == ArgumentInfo::Kind::sampler) {
      std::memcpy(&constant, &kernel.values()[argument.offset], sizeof(SamplerBits));
    }
    constants.push_back(constant);
  }
  return constants;
}

/// Makes the textures that a build reads, and corrects the constants that it was built for: an
/// image may get no texture, or one with a long handle. Returns whether any constant changed.
bool settle_textures(const Kernel& kernel, const KernelInfo& build, Device& device,
                     Specializations::Constants& constants) {
  bool changed = false;
  for (std::size_t index = 0; index < constants.size(); ++index) {
    if (!build.arguments[index].textured) continue;
    const Image& image = image_at(kernel, index);
    const ImageTexture& texture = image.texture_on(device);
    std::uint32_t constant = image.descriptor().format;
    if (texture) constant |= texture_offered | texture.handle() >> 16 << texture_high_shift;
    changed |= std::exchange(constants[index], constant) != constant;
  }
  return changed;
}

}  // namespace

void KernelLaunch::specialize(const Kernel& kernel, std::size_t index, std::uint64_t items,
                              const Sizes& local_size) {
  Specializations::Launch launch{
      .kernel = index,
      .constants = constants_of(kernel, *code_->info, program_->device()),
      .variant = code_->executable->variant,
      .items = items,
      .group_size = local_size[0] * local_size[1] * local_size[2]};
  const KernelCode* code = program_->specializations().find(launch);
  while (code && settle_textures(kernel, *code->info, program_->device(), launch.constants)) {
    code = program_->specializations().find(launch);
  }
  if (!code) return;
  code_ = code;
  pack_textures(kernel, *code->info);
}

void KernelLaunch::pack_textures(const Kernel& kernel, const KernelInfo& variant) {
  for (std::size_t index = 0; index < variant.arguments.size(); ++index) {
    if (!variant.arguments[index].textured) continue;
    ImageTexture& texture = image_at(kernel, index).texture_on(program_->device());
    const auto handle = static_cast<std::uint16_t>(texture.handle());
    std::memcpy(&parameters_[variant.arguments[index].offset + offsetof(ImageDescriptor, format)],
                &handle, sizeof handle);
    if (texture.is_copy()) texture_copies_.push_back(&texture);
  }
}

}  // namespace clutch
