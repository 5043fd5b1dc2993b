#include "mem/image_format.h"

#include <CL/cl_gl.h>
#include <CL/cl_half.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <string_view>

#include "base/floating_point.h"

namespace clutch {
namespace {

enum class Number : std::uint8_t { unorm, snorm, signed_integer, unsigned_integer, floating };

struct ChannelType {
  cl_channel_type name;
  Number number;
  std::uint32_t size;
};

// The lists below name these types by their places, so their order matters.
constexpr std::array channel_types = std::to_array<ChannelType>({
    {CL_UNORM_INT8, Number::unorm, 1},
    {CL_UNORM_INT16, Number::unorm, 2},
    {CL_FLOAT, Number::floating, 4},
    {CL_HALF_FLOAT, Number::floating, 2},
    {CL_SNORM_INT8, Number::snorm, 1},
    {CL_SNORM_INT16, Number::snorm, 2},
    {CL_SIGNED_INT8, Number::signed_integer, 1},
    {CL_SIGNED_INT16, Number::signed_integer, 2},
    {CL_SIGNED_INT32, Number::signed_integer, 4},
    {CL_UNSIGNED_INT8, Number::unsigned_integer, 1},
    {CL_UNSIGNED_INT16, Number::unsigned_integer, 2},
    {CL_UNSIGNED_INT32, Number::unsigned_integer, 4},
});

struct ChannelOrder {
  cl_channel_order name;
  /// The component of a color that each stored channel holds.
  std::string_view channels;
  std::span<const ChannelType> types;
};

constexpr std::span<const ChannelType> every_type = channel_types;
constexpr std::span unorm_8 = every_type.first(1);
constexpr std::span normalized_or_floating = every_type.first(6);
/// The types of 8 bits, and SNORM_INT16, which NVIDIA's driver has with the same orders.
constexpr std::array bytes_or_snorm{every_type[0], every_type[4], every_type[5], every_type[6],
                                    every_type[9]};

constexpr std::array channel_orders = std::to_array<ChannelOrder>({
    {CL_RGBA, "rgba", every_type},
    {CL_RG, "rg", every_type},
    {CL_R, "r", every_type},
    {CL_BGRA, "bgra", bytes_or_snorm},
    {CL_ARGB, "argb", bytes_or_snorm},
    {CL_ABGR, "abgr", unorm_8},
    {CL_sRGBA, "rgba", unorm_8},
    {CL_sBGRA, "bgra", unorm_8},
    {CL_RA, "ra", every_type},
    {CL_A, "a", every_type},
    {CL_INTENSITY, "r", normalized_or_floating},
    {CL_LUMINANCE, "r", normalized_or_floating},
    {CL_DEPTH, "r", every_type.subspan(1, 2)},
});

const ChannelOrder& order_of(cl_image_format format) {
  return *std::ranges::find(channel_orders, format.image_channel_order, &ChannelOrder::name);
}

const ChannelType& type_of(cl_image_format format) {
  return *std::ranges::find(channel_types, format.image_channel_data_type, &ChannelType::name);
}

bool is_srgb(cl_channel_order order) { return order >= CL_sRGB && order <= CL_sBGRA; }

float to_srgb(float x) {
  return x < 0.0031308F ? x * 12.92F : static_cast<float>(1.055 * std::pow(x, 1 / 2.4) - 0.055);
}

/// Converts one component of a color to a channel, which is in the low bytes of the result.
std::uint32_t encode(std::uint32_t word, const ChannelType& type, bool srgb) {
  const std::uint32_t most = UINT32_MAX >> (32 - 8 * type.size);
  const auto most_signed = static_cast<std::int32_t>(most / 2);
  const auto value = std::bit_cast<float>(word);
  const auto within = [&](float low) {
    return std::isnan(value) ? 0 : std::clamp(value, low, 1.F);
  };
  switch (type.number) {
    case Number::unorm:
      return std::lrint((srgb ? to_srgb(within(0)) : within(0)) * static_cast<float>(most));
    case Number::snorm:
      return std::lrint(within(-1) * static_cast<float>(most_signed));
    case Number::signed_integer:
      return std::clamp(static_cast<std::int32_t>(word), -most_signed - 1, most_signed);
    case Number::unsigned_integer:
      return std::min(word, most);
    default:
      return type.size == 2 ? cl_half_from_float(value, CL_HALF_RTE) : word;
  }
}

}  // namespace

bool is_valid_format(cl_image_format format) {
  const auto [order, type] = format;
  const bool is_rgb = order == CL_RGB || order == CL_RGBx;
  if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 || type == CL_UNORM_INT_101010) {
    return is_rgb;
  }
  if (type == CL_UNORM_INT_101010_2) return order == CL_RGBA;
  return order >= CL_R && order <= CL_ABGR && type >= CL_SNORM_INT8 && type <= CL_UNORM_INT24;
}

bool is_supported_format(cl_image_format format, cl_mem_object_type image_type) {
  const auto order =
      std::ranges::find(channel_orders, format.image_channel_order, &ChannelOrder::name);
  const bool is_flat =
      image_type == CL_MEM_OBJECT_IMAGE2D || image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  return order != channel_orders.end() && (order->name != CL_DEPTH || is_flat) &&
         std::ranges::count(order->types, format.image_channel_data_type, &ChannelType::name) != 0;
}

std::vector<cl_image_format> supported_formats(cl_mem_object_type image_type) {
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : channel_orders) {
    for (const ChannelType& type : order.types) {
      const cl_image_format format{order.name, type.name};
      if (is_supported_format(format, image_type)) formats.push_back(format);
    }
  }
  return formats;
}

std::uint32_t texel_size(cl_image_format format) {
  return order_of(format).channels.size() * type_of(format).size;
}

std::uint32_t channel_count(cl_image_format format) { return order_of(format).channels.size(); }

std::optional<TextureSource> texture_format(cl_image_format format) {
  const ChannelType& type = type_of(format);
  // SNORM and half are left out. Neighbouring texels of similar size and opposite sign double the
  // error of the hardware's 8-bit weights, which then exceeds the CTS's limit of 1/128 of the
  // largest texel.
  const bool is_floating = format.image_channel_data_type == CL_FLOAT;
  if (type.number != Number::unorm && !is_floating) return std::nullopt;
  if (is_srgb(format.image_channel_order)) return std::nullopt;
  return TextureSource{.channel_size = type.size,
                       .channels = texel_size(format) / type.size,
                       .is_floating = is_floating};
}

std::vector<std::byte> texel_of(const void* color, cl_image_format format) {
  const DefaultFloatingPoint default_modes;
  const ChannelOrder& order = order_of(format);
  const ChannelType& type = type_of(format);
  std::vector<std::byte> texel;
  for (const char channel : order.channels) {
    std::uint32_t word = 0;
    const std::size_t offset = std::string_view("rgba").find(channel) * sizeof word;
    std::memcpy(&word, static_cast<const std::byte*>(color) + offset, sizeof word);
    word = encode(word, type, is_srgb(order.name) && channel != 'a');
    for (std::uint32_t i = 0; i < type.size; ++i) {
      texel.push_back(static_cast<std::byte>(word >> 8 * i));
    }
  }
  return texel;
}

}  // namespace clutch
