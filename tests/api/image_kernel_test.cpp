#include <bit>
#include <cmath>

#include "support/images.h"
#include "support/process.h"

namespace clutch::test {
namespace {

using Floats = std::vector<float>;

/// The specification's section 8.2, along one axis: two texels and the second's weight. An index
/// outside the image is the border.
struct Neighbours {
  Neighbours(double s, int size, cl_addressing_mode addressing, cl_filter_mode filter) {
    if (addressing == CL_ADDRESS_REPEAT) s -= std::floor(s);
    if (addressing == CL_ADDRESS_MIRRORED_REPEAT) s = std::abs(s - 2 * std::rint(s / 2));
    const double u = s * size - (filter == CL_FILTER_LINEAR ? 0.5 : 0);
    weight = filter == CL_FILTER_LINEAR ? u - std::floor(u) : 0;
    for (int next = static_cast<int>(std::floor(u)); int& i : index) {
      i = next++;
      if (addressing == CL_ADDRESS_REPEAT) i = (i + size) % size;
      if (addressing != CL_ADDRESS_CLAMP) i = std::clamp(i, 0, size - 1);
    }
  }

  std::array<int, 2> index{};
  double weight;
};

double sample(const Floats& texels, const Shape& shape, const float* at,
              cl_addressing_mode addressing, cl_filter_mode filter) {
  double sum = 0;
  const int axes = shape.type == CL_MEM_OBJECT_IMAGE3D ? 3 : 2;
  for (int corner = 0; corner < 1 << axes; ++corner) {
    double weight = 1;
    int index = 0;
    for (int axis = axes - 1; axis >= 0; --axis) {
      const int size = static_cast<int>(shape.size[axis]);
      const Neighbours pair(at[axis], size, addressing, filter);
      const int side = corner >> axis & 1;
      weight *= side ? pair.weight : 1 - pair.weight;
      if (pair.index[side] < 0 || pair.index[side] >= size) weight = 0;
      index = index * size + pair.index[side];
    }
    if (weight != 0) sum += weight * texels[index];
  }
  return sum;
}

Floats random_floats(std::size_t count, std::uint64_t seed, float low, float high) {
  Floats values;
  // None lies between two texels.
  for (const float byte : random_bytes(count, seed)) {
    values.push_back(low + (byte + 0.37F) / 256 * (high - low));
  }
  return values;
}

/// A GPU's texture unit has weights of eight bits.
constexpr double filter_error = 0.01;

void check_samplers(const Fixture& cl, std::initializer_list<cl_addressing_mode> modes) {
  const Program program = cl.build(R"(
    #define SAMPLE(name, type, at)                                                       \
      kernel void name(global float* out, type image, sampler_t how, global float4* in) { \
        out[get_global_id(0)] = read_imagef(image, how, in[get_global_id(0)].at).x;       \
      }
    SAMPLE(flat, image2d_t, xy)
    SAMPLE(solid, image3d_t, xyzw))");
  constexpr std::size_t count = 256;
  const Floats points = random_floats(4 * count, 1, -1.25, 2.25);
  const Buffer in = cl.upload(points);
  const Buffer out = cl.make_buffer(count * sizeof(float));
  for (const Shape shape :
       {Shape{CL_MEM_OBJECT_IMAGE2D, {128, 5, 1}}, Shape{CL_MEM_OBJECT_IMAGE3D, {7, 5, 3}}}) {
    const Kernel kernel(create(clCreateKernel, program, shape.size[2] == 1 ? "flat" : "solid"));
    const Buffer image = make_image(cl, {CL_R, CL_FLOAT}, shape.description());
    for (const cl_addressing_mode addressing : modes) {
      for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
        // New contents each time, which a texture must follow.
        const Floats texels = random_floats(shape.texels(), addressing + filter, 0, 1);
        write_image(cl.queue, image, shape.size, texels.data());
        cl.run(kernel, {{count}}, out, image,
               Sampler(create(clCreateSampler, cl.context, CL_TRUE, addressing, filter)), in);
        double worst = 0;
        for (std::size_t i = 0; const float value : cl.read<float>(out)) {
          const double error = value - sample(texels, shape, &points[4 * i++], addressing, filter);
          if (!(std::abs(error) <= worst)) worst = std::abs(error);
        }
        CAPTURE(shape.type, addressing, filter);
        CHECK(worst <= (filter == CL_FILTER_LINEAR ? filter_error : 0));
      }
    }
  }
}

TEST_CASE_METHOD(Fixture, "Each sampler reads what the specification says") {
  check_samplers(*this, {CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_REPEAT,
                         CL_ADDRESS_MIRRORED_REPEAT});
}

TEST_CASE_METHOD(Fixture, "child: samplers in specialized kernels", "[.child]") {
  check_samplers(*this, {CL_ADDRESS_CLAMP, CL_ADDRESS_MIRRORED_REPEAT});
}

TEST_CASE("A kernel that is specialized for its sampler reads the same") {
  check_child("child: samplers in specialized kernels", {{"CLUTCH_SPECIALIZE", "always"}});
}

TEST_CASE_METHOD(Fixture, "A small launch gives the same bits before and after a large one") {
  constexpr std::size_t count = 256;
  // A filter, a read with arithmetic that may be fused, and reads with no arithmetic.
  const std::string value =
      GENERATE("read_imagef(image, linear, in[i])", "c * c.yzwx + c.zwxy * in[i].x + c.wxyz * c.w",
               "i % 2 ? c : read_imagef(image, border, (int2)(i - 9, 1))");
  const Kernel kernel = build_kernel(R"(
    constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    kernel void k(global float4* out, image2d_t image, global float2* in) {
      const int i = get_global_id(0);
      if (i >= 256) return;
      const float4 c = read_imagef(image, (int2)(i % 128, i / 128));
      out[i] = )" + value + "; }");
  const Buffer in = upload(random_floats(2 * count, 1, 0, 4));
  const Buffer out = make_buffer(count * sizeof(cl_float4));
  constexpr Shape shape{CL_MEM_OBJECT_IMAGE2D, {128, 4, 1}};
  // No float or half with such bytes is a NaN, whose bits may vary.
  Bytes texels = random_bytes(shape.texels() * sizeof(cl_float4), 2);
  for (std::size_t i = 1; i < texels.size(); i += 2) texels[i] &= 0xBF;
  for (const cl_image_format format :
       std::initializer_list<cl_image_format>{{CL_RGBA, CL_UNORM_INT8},
                                              {CL_sRGBA, CL_UNORM_INT8},
                                              {CL_RG, CL_SNORM_INT16},
                                              {CL_RGBA, CL_HALF_FLOAT},
                                              {CL_R, CL_FLOAT}}) {
    const Buffer image =
        make_image(*this, format, shape.description(), CL_MEM_COPY_HOST_PTR, texels.data());
    const auto bits_of = [&](std::size_t items) {
      run(kernel, {{items}}, out, image, in);
      return read<cl_uint>(out);
    };
    const std::vector<cl_uint> first = bits_of(count);
    CAPTURE(value, format.image_channel_order, format.image_channel_data_type);
    CHECK(bits_of(1 << 20) == first);
    CHECK(bits_of(count) == first);
  }
}

TEST_CASE_METHOD(Fixture, "child: arithmetic on a channel that the format lacks", "[.child]") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global float* out, image1d_t image) {
      const float4 c = read_imagef(image, (int)get_global_id(0));
      out[get_global_id(0)] = c.x / (c.w + 2.0f) + mad(c.w + 2.0f, 0.1f, c.x);
    })",
                                     "-cl-fast-relaxed-math");
  constexpr Shape shape{CL_MEM_OBJECT_IMAGE1D, {64, 1, 1}};
  std::vector<float> texels = random_floats(shape.texels(), 1, 0, 1);
  const Buffer image =
      make_image(*this, {CL_R, CL_FLOAT}, shape.description(), CL_MEM_COPY_HOST_PTR, texels.data());
  const Buffer out = make_buffer(texels.size() * sizeof(float));
  run(kernel, {{texels.size()}}, out, image);
  const std::vector<float> results = read<float>(out);
  CHECK(std::abs(results[0] - (texels[0] / 3 + 0.3F + texels[0])) < 1e-5F);
  write_file(std::getenv("TEST_RESULTS"), Catch::Detail::stringify(read<cl_uint>(out)));
}

TEST_CASE("Arithmetic on texels gives the same bits whether or not kernels are specialized") {
  const auto bits_under = [](const char* setting) {
    const TemporaryFolder folder;
    check_child("child: arithmetic on a channel that the format lacks",
                {{"CLUTCH_SPECIALIZE", setting}, {"TEST_RESULTS", folder.path() / "bits"}});
    return read_file(folder.path() / "bits");
  };
  CHECK(bits_under("never") == bits_under("auto"));
}

TEST_CASE_METHOD(Fixture,
                 "In every format, a kernel writes what a fill writes, and reads it back") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(read_write image1d_t image, uint4 color) {
      const int type = get_image_channel_data_type(image);
      #define COPY(suffix, T) { write_image##suffix(image, 1, as_##T(color)); \
                                write_image##suffix(image, 2, read_image##suffix(image, 0)); }
      if (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32) COPY(i, int4)
      else if (type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32) COPY(ui, uint4)
      else COPY(f, float4)
    })",
                                     "-cl-std=CL3.0");
  std::vector<cl_image_format> formats(200);
  cl_uint count = 0;
  ok(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE1D,
                                formats.size(), formats.data(), &count));
  REQUIRE(count >= 85);
  formats.resize(count);
  constexpr Shape shape{CL_MEM_OBJECT_IMAGE1D, {3, 1, 1}};
  for (const cl_image_format format : formats) {
    const Buffer image = make_image(*this, format, shape.description());
    const cl_uint type = format.image_channel_data_type;
    const bool whole = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    const auto color = whole ? cl_int4{{100, -70000, 300, 7}}
                             : std::bit_cast<cl_int4>(cl_float4{{0.3F, -0.7F, 1.5F, 0.62F}});
    ok(clEnqueueFillImage(queue, image, &color, zero_origin.data(), Triple{1, 1, 1}.data(), 0,
                          nullptr, nullptr));
    run(kernel, {{1}}, image, color);
    const Bytes bytes = read_image(queue, image, shape.size);
    Bytes expected;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      expected.push_back(bytes[i % (bytes.size() / 3)]);
    CAPTURE(format.image_channel_order, type);
    CHECK(bytes == expected);
  }
}

TEST_CASE_METHOD(Fixture, "A kernel finds each stored channel where its order says") {
  const Kernel kernel = build_kernel(
      "kernel void k(global int4* out, image1d_t image) { *out = read_imagei(image, 0); }");
  using Color = std::vector<cl_int>;
  const auto [order, color] = GENERATE(table<cl_channel_order, Color>({{CL_A, {0, 0, 0, 1}},
                                                                       {CL_RA, {1, 0, 0, -2}},
                                                                       {CL_BGRA, {3, -2, 1, 4}},
                                                                       {CL_ARGB, {-2, 3, 4, 1}}}));
  std::array<cl_char, 4> texel{1, -2, 3, 4};
  constexpr Shape shape{CL_MEM_OBJECT_IMAGE1D, {1, 1, 1}};
  const Buffer out = make_buffer(sizeof(cl_int4));
  run(kernel, {{1}}, out,
      make_image(*this, {order, CL_SIGNED_INT8}, shape.description(), CL_MEM_COPY_HOST_PTR,
                 texel.data()));
  CHECK(read<cl_int>(out) == color);
}

TEST_CASE_METHOD(Fixture,
                 "A large launch converts between formats, and no access leaves an image") {
  const Kernel kernel = build_kernel(R"(
    constant sampler_t loose = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    float4 pick(bool first, image2d_t a, image2d_t b, int2 at) {
      return first ? read_imagef(a, loose, at) : read_imagef(b, loose, at);
    }
    kernel void k(image2d_t a, image2d_t b, write_only image2d_t to) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1)) - 500;
      write_imagef(to, at, pick(at.x == 0, a, b, at * 100000));
    })");
  constexpr Shape one{CL_MEM_OBJECT_IMAGE2D, {1, 1, 1}};
  constexpr Shape two{CL_MEM_OBJECT_IMAGE2D, {2, 1, 1}};
  Bytes bytes{51, 102, 0, 255};
  Floats floats{0.25};
  const Buffer a = make_image(*this, {CL_BGRA, CL_UNORM_INT8}, one.description(),
                              CL_MEM_COPY_HOST_PTR, bytes.data());
  const Buffer b =
      make_image(*this, {CL_R, CL_FLOAT}, one.description(), CL_MEM_COPY_HOST_PTR, floats.data());
  const Buffer to = make_image(*this, {CL_RGBA, CL_UNORM_INT16}, two.description());
  run(kernel, {{1024, 1024}}, a, b, to);
  CHECK(read_image<cl_ushort>(queue, to, two.size) ==
        std::vector<cl_ushort>{0, 26214, 13107, 65535, 16384, 0, 0, 65535});
}

TEST_CASE_METHOD(Fixture, "A filter past the low edge takes nothing from the second texel") {
  std::array texels{3.F, std::numeric_limits<float>::infinity()};
  const Buffer image =
      make_image(*this, {CL_R, CL_FLOAT}, Shape{CL_MEM_OBJECT_IMAGE1D, {2, 1, 1}}.description(),
                 CL_MEM_COPY_HOST_PTR, texels.data());
  const Buffer out = make_buffer(sizeof(float));
  run(build_kernel(R"(kernel void k(global float* out, image1d_t image) {
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        *out = read_imagef(image, edge, 0.25f).x;
      })"),
      {{1}}, out, image);
  CHECK(read<float>(out)[0] == 3);
}

}  // namespace
}  // namespace clutch::test
