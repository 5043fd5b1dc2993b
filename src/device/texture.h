#pragma once

#include <cstdint>

namespace clutch {

struct OpaqueStream;

/// The alignments that a 2D texture requires of an image's memory, on every GPU since Fermi.
constexpr std::uint64_t texture_address_alignment = 512;
constexpr std::uint64_t texture_pitch_alignment = 32;

/// A 2D or 3D image in a device's memory, whose channels a texture unit can filter.
struct TextureSource {
  std::uint64_t address = 0;
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  /// Zero for a 2D image.
  std::uint64_t depth = 0;
  /// The pitches and the channel size are in bytes.
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;
  std::uint32_t channel_size = 0;
  std::uint32_t channels = 0;
  /// If false, the channels are unsigned and normalized.
  bool is_floating = false;
};

/// The hardware's way to read an image. It filters linearly, takes coordinates in texels, and
/// clamps to the edge. A 2D texture reads the image itself. A 3D texture reads a copy of its own,
/// in the hardware's layout. A texture must outlive the work that uses it.
class Texture {
 public:
  virtual ~Texture() = default;
  /// The value by which a kernel refers to the texture.
  virtual std::uint64_t handle() const = 0;
  /// Copies a 3D image's texels into the texture's own copy.
  virtual void refresh(OpaqueStream* stream) = 0;
};

}  // namespace clutch
