// The part of KernelLaunch that only kernels with images need.

#include <cstring>
#include <utility>

#include "base/settings.h"
#include "mem/image.h"
#include "program/kernel.h"
#include "program/kernel_launch.h"

namespace clutch {
namespace {

/// The launch holds the image by now, if the kernel uses it.
const Image& image_at(const Kernel& kernel, std::size_t index) {
  return static_cast<const Image&>(*kernel.pointer(index).buffer.peek());
}

BaseBuilds::Constants constants_of(const Kernel& kernel, const KernelInfo& variant,
                                   const Device& device) {
  const bool offers_textures = settings().specializing != Specializing::never;
  BaseBuilds::Constants constants;
  for (const ArgumentInfo& argument : variant.arguments) {
    std::uint32_t constant = 0;
    if (argument.kind == ArgumentInfo::Kind::image && argument.used) {
      const Image& image = image_at(kernel, constants.size());
      constant = image.descriptor().format;
      if (offers_textures && !argument.written && ImageTexture::suits(image.shape(), device))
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
                     BaseBuilds::Constants& constants) {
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

void KernelLaunch::take_build_for_images(const Kernel& kernel, BaseBuilds& builds,
                                         BaseBuilds::Launch launch) {
  launch.constants = constants_of(kernel, info(), device());
  const KernelCode* code = builds.for_images(launch);
  while (code && settle_textures(kernel, *code->info, device(), launch.constants)) {
    code = builds.for_images(launch);
  }
  if (!code) return;
  dispatch_.set_code(*code);
  pack_textures(kernel);
}

void KernelLaunch::pack_textures(const Kernel& kernel) {
  const KernelInfo& variant = info();
  for (std::size_t index = 0; index < variant.arguments.size(); ++index) {
    if (!variant.arguments[index].textured) continue;
    ImageTexture& texture = image_at(kernel, index).texture_on(device());
    const auto handle = static_cast<std::uint16_t>(texture.handle());
    dispatch_.put(variant.arguments[index].offset + offsetof(ImageDescriptor, format), handle);
    if (texture.is_copy()) texture_copies_.push_back(&texture);
  }
}

}  // namespace clutch
