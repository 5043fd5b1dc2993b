// Three common uses of images in kernels, and their transfers.

#include <algorithm>
#include <array>

#include "workbench.h"

namespace bench {
namespace {

using Bytes = std::vector<cl_uchar>;
using Size = std::array<std::size_t, 3>;

/// Random bytes with a shape, read as a sampler reads them that stops at the edge.
struct Texels {
  Texels(Size its_size, std::size_t its_channels)
      : size(its_size), channels(its_channels), bytes(size[0] * size[1] * size[2] * channels) {
    Word seed = 6;
    for (cl_uchar& byte : bytes) byte = (seed = next_word(seed)) >> 24;
  }

  /// Filtered linearly. A texel's centre is at whole coordinates.
  double at(std::array<double, 3> point, std::size_t channel) const {
    double sum = 0;
    for (unsigned corner = 0; corner < 8; ++corner) {
      double weight = 1;
      std::size_t index = 0;
      for (const unsigned axis : {2, 1, 0}) {
        const double whole = std::floor(point[axis]) + (corner >> axis & 1);
        weight *= 1 - std::abs(point[axis] - whole);
        index = index * size[axis] + static_cast<std::size_t>(std::clamp(
                                         whole, 0.0, static_cast<double>(size[axis] - 1)));
      }
      sum += weight * bytes[index * channels + channel];
    }
    return sum;
  }

  Size size;
  std::size_t channels;
  Bytes bytes;
};

cl::Image2D picture(const Workbench& cl, std::size_t side, cl_uchar* contents = nullptr) {
  if (!cl.device.getInfo<CL_DEVICE_IMAGE_SUPPORT>()) throw Unsupported();
  return {cl.context,
          cl_mem_flags{CL_MEM_READ_WRITE} | (contents ? CL_MEM_COPY_HOST_PTR : 0),
          {CL_RGBA, CL_UNORM_INT8},
          side,
          side,
          0,
          contents};
}

/// Compares some of a picture's bytes with `wanted(x, y, channel)`.
void check(const Workbench& cl, const cl::Image2D& image, double tolerance, auto wanted) {
  const std::size_t side = image.getImageInfo<CL_IMAGE_WIDTH>();
  Bytes bytes(4 * side * side);
  cl.queue.enqueueReadImage(image, CL_TRUE, {}, {side, side, 1}, 0, 0, bytes.data());
  for (const std::size_t at : places(bytes.size(), 4000)) {
    const std::size_t row = at / 4 / side;
    const double exact =
        wanted(static_cast<double>(at / 4 % side), static_cast<double>(row), at % 4);
    expect(std::abs(bytes[at] - exact) <= tolerance);
  }
}

double convolution(Subject& subject, std::size_t count) {
  constexpr const char* source = R"(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void convolve(write_only image2d_t to, read_only image2d_t from, constant float* mask) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      float4 sum = 0;
      for (int y = -2; y <= 2; ++y) {
        for (int x = -2; x <= 2; ++x) {
          sum += mask[5 * y + x + 12] * read_imagef(from, edge, at + (int2)(x, y));
        }
      }
      write_imagef(to, at, sum);
    })";
  const std::size_t side = side_of(count, 2);
  Texels texels({side, side, 1}, 4);
  std::vector<float> mask = random_fractions<float>(25, 7);
  for (float& weight : mask) weight /= 25;
  const Workbench cl(subject);
  const cl::Image2D from = picture(cl, side, texels.bytes.data());
  const cl::Image2D to = picture(cl, side);
  const cl::Buffer weights = cl.upload(mask);
  const double time = cl.milliseconds(cl.kernel(source, to, from, weights), {side, side}, {16, 16});
  check(cl, to, 0.6, [&](double x, double y, std::size_t channel) {
    double sum = 0;
    for (int j = 0; j < 5; ++j) {
      for (int i = 0; i < 5; ++i)
        sum += mask[5 * j + i] * texels.at({x + i - 2, y + j - 2}, channel);
    }
    return sum;
  });
  return time;
}

double resize(Subject& subject, std::size_t count) {
  constexpr const char* source = R"(
    kernel void resize(write_only image2d_t to, read_only image2d_t from, sampler_t linear,
                       float step) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(to, at, read_imagef(from, linear, (convert_float2(at) + 0.5f) * step));
    })";
  const std::size_t side = side_of(count, 2);
  Texels texels({side / 4 * 3, side / 4 * 3, 1}, 4);
  const Workbench cl(subject);
  const cl::Image2D from = picture(cl, texels.size[0], texels.bytes.data());
  const cl::Image2D to = picture(cl, side);
  const cl::Sampler linear(cl.context, CL_TRUE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
  const double time = cl.milliseconds(
      cl.kernel(source, to, from, linear, 1 / static_cast<float>(side)), {side, side}, {16, 16});
  check(cl, to, 2, [&](double x, double y, std::size_t channel) {
    return texels.at({(x + 0.5) * 0.75 - 0.5, (y + 0.5) * 0.75 - 0.5}, channel);
  });
  return time;
}

double volume(Subject& subject, std::size_t count) {
  constexpr const char* source = R"(
    constant sampler_t linear =
        CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    kernel void march(write_only image2d_t to, read_only image3d_t volume, int steps) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      const float2 screen = convert_float2(at) / get_image_width(to);
      const float4 start = (float4)(0.8f * screen, 0.1f * screen.x, 0);
      const float4 step = (float4)(0.2f, 0.15f, 0.9f, 0) / steps;
      float sum = 0;
      for (int i = 0; i < steps; ++i) sum += read_imagef(volume, linear, start + i * step).x;
      write_imagef(to, at, sum / steps);
    })";
  const std::size_t edge = side_of(count, 3);
  const std::size_t side = 4 * edge;
  const auto steps = static_cast<cl_int>(edge);
  Texels texels({edge, edge, edge}, 1);
  const Workbench cl(subject);
  const cl::Image2D to = picture(cl, side);
  const cl::Image3D from(cl.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, {CL_R, CL_UNORM_INT8},
                         edge, edge, edge, 0, 0, texels.bytes.data());
  const double time = cl.milliseconds(cl.kernel(source, to, from, steps), {side, side}, {16, 16});
  check(cl, to, 1, [&](double x, double y, std::size_t /*channel*/) {
    double sum = 0;
    for (int i = 0; i < steps; ++i) {
      sum += texels.at({0.2 * (x + i) - 0.5, 0.2 * y + 0.15 * i - 0.5, x / 40 + 0.9 * i - 0.5}, 0);
    }
    return sum / steps;
  });
  return time;
}

template <bool writes, bool pinned>
double transfer(Subject& subject, std::size_t count) {
  const std::size_t side = side_of(count, 2);
  Texels texels({side, side, 1}, 4);
  const std::size_t size = texels.bytes.size();
  const Workbench cl(subject);
  const cl::Image2D image = picture(cl, side);
  const cl::Buffer holder(cl.context, CL_MEM_ALLOC_HOST_PTR, pinned ? size : 1);
  Bytes pageable(pinned ? 0 : size);
  auto* host = pinned ? static_cast<cl_uchar*>(cl.queue.enqueueMapBuffer(
                            holder, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size))
                      : pageable.data();
  const Size all{side, side, 1};
  const Work write = [&] {
    cl.queue.enqueueWriteImage(image, CL_TRUE, {}, all, 0, 0, host);
    cl.queue.finish();
  };
  const Work read = [&] { cl.queue.enqueueReadImage(image, CL_TRUE, {}, all, 0, 0, host); };

  std::ranges::copy(texels.bytes, host);
  const double writing = writes ? median_seconds(write) : seconds(write);
  std::fill_n(host, size, 0);
  const double reading = writes ? seconds(read) : median_seconds(read);
  expect(std::equal(host, host + size, texels.bytes.begin()));
  if (pinned) cl.queue.enqueueUnmapMemObject(holder, host);
  cl.queue.finish();
  return static_cast<double>(size) / (writes ? writing : reading) / 1e9;
}

}  // namespace

std::vector<Row> image_rows() {
  return {
      {"image-convolution", "ms", "a 5x5 mask over a picture of RGBA bytes", convolution},
      {"image-resize", "ms", "such a picture made 4/3 as wide, with a linear filter", resize},
      {"image-volume", "ms", "rays through a cube of bytes, with a linear filter", volume},
      {"image-write-pageable", "GB/s", "a blocking write of a picture", transfer<true, false>},
      {"image-read-pageable", "GB/s", "a blocking read of a picture", transfer<false, false>},
      {"image-write-pinned", "GB/s", "the write, from a mapped buffer", transfer<true, true>},
      {"image-read-pinned", "GB/s", "the read, to a mapped buffer", transfer<false, true>},
  };
}

}  // namespace bench
