// The texels of shared textures and renderbuffers.

#include <future>

#include "gl/shared_fixture.h"
#include "support/pointers.h"

namespace clutch::test {
namespace {

TEST_CASE("Every target of texture is shared, at any level") {
  EACH_KIND(kind);
  const Shared s(kind);
  struct Case {
    Enum target;
    int level;
    /// Of that level.
    Triple size;
    cl_mem_object_type type;
    cl_gl_object_type gl_type;
  };
  for (const auto& [target, level, size, type, gl_type] : std::vector<Case>{
           {GL_TEXTURE_1D, 1, {9, 1, 1}, CL_MEM_OBJECT_IMAGE1D, CL_GL_OBJECT_TEXTURE1D},
           {GL_TEXTURE_1D_ARRAY,
            1,
            {9, 4, 1},
            CL_MEM_OBJECT_IMAGE1D_ARRAY,
            CL_GL_OBJECT_TEXTURE1D_ARRAY},
           {GL_TEXTURE_RECTANGLE, 0, {516, 511, 1}, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D},
           {GL_TEXTURE_2D, 0, {301, 250, 1}, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D},
           {GL_TEXTURE_2D, 1, {516, 511, 1}, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D},
           {GL_TEXTURE_2D, 2, {9, 5, 1}, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D},
           {GL_TEXTURE_CUBE_MAP_NEGATIVE_Z,
            1,
            {5, 5, 1},
            CL_MEM_OBJECT_IMAGE2D,
            CL_GL_OBJECT_TEXTURE2D},
           {GL_TEXTURE_2D_ARRAY,
            1,
            {9, 5, 3},
            CL_MEM_OBJECT_IMAGE2D_ARRAY,
            CL_GL_OBJECT_TEXTURE2D_ARRAY},
           {GL_TEXTURE_3D, 1, {9, 5, 3}, CL_MEM_OBJECT_IMAGE3D, CL_GL_OBJECT_TEXTURE3D}}) {
    const bool is_1d = target == GL_TEXTURE_1D || target == GL_TEXTURE_1D_ARRAY;
    if (s.gl.is_es && (is_1d || target == GL_TEXTURE_RECTANGLE)) continue;
    INFO("target " << std::hex << target << ", level " << level);
    const auto w = static_cast<int>(size[0]);
    const auto h = static_cast<int>(size[1]);
    const auto d = static_cast<int>(size[2]);
    const Bytes before = random_bytes(4UL * w * h * d, target);
    const Bytes after = added(before, 1);
    const Enum whole = target == GL_TEXTURE_CUBE_MAP_NEGATIVE_Z ? GL_TEXTURE_CUBE_MAP : target;
    const Name name = s.gl_texture(whole);
    if (target == GL_TEXTURE_1D) {
      s.gl.other("glTexStorage1D", whole, level + 1, GL_RGBA8, w << level);
      s.gl.TexSubImage1D(target, level, 0, w, GL_RGBA, GL_UNSIGNED_BYTE, before.data());
    } else if (d == 1) {
      s.gl.other("glTexStorage2D", whole, level + 1, GL_RGBA8, w << level, is_1d ? h : h << level);
      s.gl.TexSubImage2D(target, level, 0, 0, w, h, GL_RGBA, GL_UNSIGNED_BYTE, before.data());
    } else {
      s.gl.other("glTexStorage3D", whole, level + 1, GL_RGBA8, w << level, h << level,
                 target == GL_TEXTURE_3D ? d << level : d);
      s.gl.TexSubImage3D(target, level, 0, 0, 0, w, h, d, GL_RGBA, GL_UNSIGNED_BYTE, before.data());
    }

    const Buffer image = s.share_texture(target, level, name);
    CHECK(info<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE) == type);
    CHECK(info<cl_GLenum>(clGetGLTextureInfo, image, CL_GL_TEXTURE_TARGET) == target);
    CHECK(info<cl_GLint>(clGetGLTextureInfo, image, CL_GL_MIPMAP_LEVEL) == level);
    std::pair<cl_gl_object_type, Name> object;
    ok(clGetGLObjectInfo(image, &object.first, &object.second));
    CHECK(object == std::pair(gl_type, name));
    CHECK((s.exchange(image, size, after) == before));

    Bytes found(after.size());
    if (s.gl.is_es) {
      const Scratch framebuffer = s.gl_framebuffer();
      for (int z = 0; z < d; ++z) {
        d == 1 ? s.gl.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, name,
                                           level)
               : s.gl.FramebufferTextureLayer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name,
                                              level, z);
        s.gl.ReadPixels(0, 0, w, h, GL_RGBA, GL_UNSIGNED_BYTE, &found[4UL * w * h * z]);
      }
    } else {
      s.gl.GetTexImage(target, level, GL_RGBA, GL_UNSIGNED_BYTE, found.data());
    }
    CHECK((found == after));
  }

  const Bytes bytes = random_bytes(1024, 2);
  const Name store = s.gl_buffer(bytes);
  const Name name = s.gl_texture(GL_TEXTURE_BUFFER);
  s.gl.other("glTexBufferRange", GL_TEXTURE_BUFFER, GL_RG16UI, store, 256L, 400L);
  const Buffer image = s.share_texture(GL_TEXTURE_BUFFER, 0, name);
  CHECK(info<std::size_t>(clGetImageInfo, image, CL_IMAGE_WIDTH) == 100);
  CHECK(s.exchange(image, {100, 1, 1}, Bytes(400, 9)) == Bytes(&bytes[256], &bytes[656]));
  Bytes expected = bytes;
  std::fill_n(&expected[256], 400, 9);
  CHECK(s.gl_read(1024) == expected);
}

/// Exchanges the texels of a texture and a renderbuffer of each format, of at least so many bytes.
void check_every_format(const Shared& s, int width, std::size_t least_bytes) {
  // Of either sign, and with no NaN, no subnormal and no second way of writing -1.
  Bytes noise = random_bytes(least_bytes + 64UL * width, 1);
  for (std::uint8_t& byte : noise) byte = (byte & 0xDF) | 0x10;
  struct Case {
    /// With four, two and one channel.
    std::array<Enum, 3> internal;
    Enum type;
    cl_channel_type channel_type;
    std::size_t size;
  };
  for (const auto& [internal, type, channel_type, size] : std::vector<Case>{
           {{GL_RGBA8, GL_RG8, GL_R8}, GL_UNSIGNED_BYTE, CL_UNORM_INT8, 1},
           {{GL_RGBA16, GL_RG16, GL_R16}, GL_UNSIGNED_SHORT, CL_UNORM_INT16, 2},
           {{GL_RGBA8_SNORM, GL_RG8_SNORM, GL_R8_SNORM}, GL_BYTE, CL_SNORM_INT8, 1},
           {{GL_RGBA16_SNORM, GL_RG16_SNORM, GL_R16_SNORM}, GL_SHORT, CL_SNORM_INT16, 2},
           {{GL_RGBA16F, GL_RG16F, GL_R16F}, GL_HALF_FLOAT, CL_HALF_FLOAT, 2},
           {{GL_RGBA32F, GL_RG32F, GL_R32F}, GL_FLOAT, CL_FLOAT, 4},
           {{GL_RGBA8I, GL_RG8I, GL_R8I}, GL_BYTE, CL_SIGNED_INT8, 1},
           {{GL_RGBA16I, GL_RG16I, GL_R16I}, GL_SHORT, CL_SIGNED_INT16, 2},
           {{GL_RGBA32I, GL_RG32I, GL_R32I}, GL_INT, CL_SIGNED_INT32, 4},
           {{GL_RGBA8UI, GL_RG8UI, GL_R8UI}, GL_UNSIGNED_BYTE, CL_UNSIGNED_INT8, 1},
           {{GL_RGBA16UI, GL_RG16UI, GL_R16UI}, GL_UNSIGNED_SHORT, CL_UNSIGNED_INT16, 2},
           {{GL_RGBA32UI, GL_RG32UI, GL_R32UI}, GL_UNSIGNED_INT, CL_UNSIGNED_INT32, 4},
           {{GL_SRGB8_ALPHA8}, GL_UNSIGNED_BYTE, CL_UNORM_INT8, 1}}) {
    for (std::size_t index = 0; index < 3 && internal[index] != 0; ++index) {
      INFO("format " << std::hex << internal[index]);
      const bool is_integer = channel_type >= CL_SIGNED_INT8 && channel_type <= CL_UNSIGNED_INT32;
      const Enum layout = is_integer
                              ? std::array{GL_RGBA_INTEGER, GL_RG_INTEGER, GL_RED_INTEGER}[index]
                              : std::array{GL_RGBA, GL_RG, GL_RED}[index];
      const cl_channel_order order =
          internal[0] == GL_SRGB8_ALPHA8 ? CL_sRGBA : std::array{CL_RGBA, CL_RG, CL_R}[index];
      const std::size_t row_size = size * (4 >> index) * width;
      const auto height = static_cast<int>(least_bytes / row_size + 3);
      const Triple sides{std::size_t(width), std::size_t(height), 1};
      const auto texels = [&](std::size_t turn) {
        return Bytes(&noise[turn], &noise[turn] + row_size * height);
      };
      const Name texture = s.gl_texture(GL_TEXTURE_2D);
      s.gl.TexImage2D(GL_TEXTURE_2D, 0, internal[index], width, height, 0, layout, type,
                      texels(1).data());
      s.gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 0);
      const Name renderbuffer = s.gl_renderbuffer(internal[index], width, height);
      REQUIRE(s.gl.GetError() == 0);

      const Buffer image = s.share_texture(GL_TEXTURE_2D, 0, texture);
      const Buffer drawn(create(clCreateFromGLRenderbuffer, s.context, 0, renderbuffer));
      for (cl_mem each : {image.get(), drawn.get()}) {
        const auto format = info<cl_image_format>(clGetImageInfo, each, CL_IMAGE_FORMAT);
        CHECK(format.image_channel_order == order);
        CHECK(format.image_channel_data_type == channel_type);
      }
      CHECK((s.exchange(image, sides, texels(2)) == texels(1)));
      CHECK((s.exchange(image, sides, texels(1)) == texels(2)));
      s.exchange(drawn, sides, texels(3));
      CHECK((s.exchange(drawn, sides, texels(1)) == texels(3)));
    }
  }
}

TEST_CASE("Large images of every format keep their bits in the GPU's own copies", "[interop]") {
  EACH_KIND(kind);
  check_every_format(Shared(kind), 528, 1 << 20);
}

TEST_CASE("Textures and renderbuffers of every format keep their bits") {
  EACH_KIND(kind);
  const Shared s(kind);
  check_every_format(s, 7, 0);
  if (!s.gl.is_es) return;
  const Bytes texels = random_bytes(4, 1);
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_BGRA, 1, 1, 0, GL_BGRA, GL_UNSIGNED_BYTE, texels.data());
  const Buffer image = s.share_texture(GL_TEXTURE_2D, 0, texture);
  CHECK(info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_order ==
        CL_BGRA);
  CHECK(s.exchange(image, {1, 1, 1}, Bytes{1, 2, 3, 4}) == texels);
  CHECK(s.exchange(image, {1, 1, 1}, texels) == Bytes{1, 2, 3, 4});
}

TEST_CASE("A kernel reads what OpenGL drew, and OpenGL reads what the kernel wrote") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Kernel swap = s.build_kernel(R"(
    kernel void swap(read_only image2d_t from, write_only image2d_t to) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(to, at, read_imagef(from, at).wzyx);
    })");
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 33, 20, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  const Name renderbuffer = s.gl_renderbuffer(GL_RGBA8, 33, 20);
  const Buffer from(
      create(clCreateFromGLTexture2D, s.context, CL_MEM_READ_ONLY, GL_TEXTURE_2D, 0, texture));
  const Buffer to(create(clCreateFromGLRenderbuffer, s.context, CL_MEM_WRITE_ONLY, renderbuffer));
  const std::array both{from.get(), to.get()};

  const Scratch framebuffer = s.gl_framebuffer();
  s.gl.FramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
  s.gl.other("glClearColor", 1.F, 0.2F, 0.F, 0.4F);
  s.gl.other("glClear", GL_COLOR_BUFFER_BIT);
  ok(clEnqueueAcquireGLObjects(s.queue, 2, both.data(), 0, nullptr, nullptr));
  s.run(swap, {{33, 20}}, from, to);
  ok(clEnqueueReleaseGLObjects(s.queue, 2, both.data(), 0, nullptr, nullptr));
  s.gl.FramebufferRenderbuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                               renderbuffer);
  std::vector<std::uint32_t> pixels(33UL * 20);
  s.gl.ReadPixels(0, 0, 33, 20, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  CHECK(pixels == std::vector<std::uint32_t>(pixels.size(), 0xFF33'0066));
}

TEST_CASE("The GPU that OpenGL runs on copies by itself, in order with both APIs", "[interop]") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Kernel slow = s.build_kernel(R"(kernel void slow(global uint* word) {
    uint x = *word;
    for (uint turn = 0; turn < 3000000; ++turn) x = x * x + turn;
    *word = x;
  })");
  const Buffer word = s.upload(std::vector<cl_uint>{1});
  constexpr int side = 1000;
  constexpr Triple size{side, side, 1};
  constexpr std::size_t bytes = 4UL * side * side;
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, side, side);
  const Scratch framebuffer = s.gl_framebuffer();
  s.gl.FramebufferTexture2D(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
  const Buffer image = s.share_texture(GL_TEXTURE_2D, 0, texture);
  const Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(bytes)));
  const std::array both{image.get(), buffer.get(), image.get()};
  const auto through_host = [&] {
    const auto pinned = account_of(s.device, CL_DEVICE_PINNED_MEMORY_ACCOUNT_CLUTCH);
    return pinned.bytes_in + pinned.bytes_out;
  };
  const auto before = through_host();

  // The frames take turns: in this thread's context, behind a user event, and on another thread.
  for (std::uint8_t frame = 0; frame < 9; ++frame) {
    CAPTURE(+frame);
    const Bytes drawn(bytes, 100 + frame);
    for (int turn = 0; turn < 10; ++turn) s.gl.other("glClear", GL_COLOR_BUFFER_BIT);
    s.gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, side, side, GL_RGBA, GL_UNSIGNED_BYTE, drawn.data());
    const Event gate(create(clCreateUserEvent, s.context));
    const auto compute = [&] {
      const bool is_held = frame % 3 == 1;
      ok(clEnqueueAcquireGLObjects(s.queue, 3, both.data(), is_held ? 1 : 0,
                                   is_held ? gate.address() : nullptr, nullptr));
      ok(clEnqueueCopyImageToBuffer(s.queue, image, buffer, zero_origin.data(), size.data(), 0, 0,
                                    nullptr, nullptr));
      s.run(slow, {{1}}, word);
      const cl_float4 colour{{0, 0, 0, static_cast<float>(frame) / 255}};
      ok(clEnqueueFillImage(s.queue, image, &colour, zero_origin.data(), size.data(), 0, nullptr,
                            nullptr));
      ok(clEnqueueReleaseGLObjects(s.queue, 3, both.data(), 0, nullptr, nullptr));
    };
    if (frame % 3 == 2) {
      s.gl.Finish();
      std::async(std::launch::async, compute).get();
      ok(clFinish(s.queue));
    } else {
      compute();
    }
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    std::vector<std::uint32_t> pixels(bytes / 4);
    s.gl.ReadPixels(0, 0, side, side, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    CHECK((pixels == std::vector<std::uint32_t>(pixels.size(), frame << 24)));
    CHECK((s.gl_read(bytes) == drawn));
  }
  CHECK(through_host() - before < bytes);
}

}  // namespace
}  // namespace clutch::test
