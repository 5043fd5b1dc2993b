// Objects that cannot be shared, or can be no longer.

#include "gl/shared_fixture.h"
#include "standin/control.h"

namespace clutch::test {
namespace {

standin::Control& standin_control() {
  return *call<standin::Control*>("libcuda.so.1", "clutch_standin_control");
}

std::uint64_t registered() {
  standin::Control& driver = standin_control();
  return driver.count("register_gl") - driver.count("failed register_gl") -
         driver.count("unregister_gl");
}

TEST_CASE("An object that the driver refuses to map goes through the host", "[standin]") {
  const Shared s(kinds_of_context().front());
  standin::Control& driver = standin_control();
  REQUIRE(eventually([&] { return registered() == 0; }));
  Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(4, 1)));
  CHECK(registered() == 1);
  const char* refused = GENERATE("map_gl", "find_mapped");
  // It fails in this thread's context, and then in Clutch's own or not.
  const std::uint64_t times = GENERATE(1, 2);
  driver.fail(refused, 0, times);
  std::uint64_t maps = 0;
  for (std::uint8_t frame = 1; frame <= 2; ++frame) {
    maps = driver.count("map_gl");
    s.acquire(buffer);
    CHECK(s.read<std::uint8_t>(buffer) == Bytes(4, frame));
    fill(s.queue, buffer, frame + 1);
    s.release(buffer);
    CHECK(s.gl_read(4) == Bytes(4, frame + 1));
  }
  CHECK(driver.count("map_gl") - maps == (times == 1 ? 1 : 0));

  // An acquire that fails leaves nothing mapped.
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  Buffer image = s.share_texture(GL_TEXTURE_2D, 0, texture);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  const std::uint64_t unmaps = driver.count("unmap_gl");
  CHECK(clEnqueueAcquireGLObjects(s.queue, 1, image.address(), 0, nullptr, nullptr) ==
        CL_INVALID_GL_OBJECT);
  CHECK(driver.count("unmap_gl") == unmaps + 1);
  image.reset();

  // One that is still acquired is given back too.
  s.acquire(buffer);
  ok(clFinish(s.queue));
  buffer.reset();
  CHECK(eventually([&] { return registered() == 0; }));
}

TEST_CASE("A kernel copies a large image, and CUDA does if the kernel cannot", "[standin]") {
  const Shared s(kinds_of_context().front());
  standin::Control& driver = standin_control();
  const auto surfaces = [&] {
    return driver.count("surface_copies") - driver.count("destroy_surface");
  };
  REQUIRE(eventually([&] { return surfaces() == 0; }));
  constexpr Triple size{520, 510, 1};
  Bytes texels = random_bytes(4 * size[0] * size[1], 0);
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size[0], size[1], 0, GL_RGBA, GL_UNSIGNED_BYTE,
                  texels.data());
  constexpr unsigned frames = 8;
  const auto [refused, kernel_copies] =
      GENERATE_COPY(table<const char*, unsigned>({{"nothing", 2 * frames},
                                                  {"create_surface", 2 * frames - 1},
                                                  {"find_function", 0},
                                                  {"register_gl", 0}}));
  CAPTURE(refused);
  const std::uint64_t copies_before = driver.count("surface_copies");
  driver.fail(refused, 0, 1);
  Buffer image = s.share_texture(GL_TEXTURE_2D, 0, texture);
  for (unsigned frame = 1; frame <= frames; ++frame) {
    const Bytes old = std::exchange(texels, added(texels, 1));
    CHECK((s.exchange(image, size, texels) == old));
  }
  CHECK(driver.count("surface_copies") - copies_before == kernel_copies);
  // Surfaces do not pile up, and the last go with the image.
  CHECK(surfaces() <= 2);
  image.reset();
  CHECK(eventually([&] { return surfaces() == 0; }));
}

TEST_CASE("Objects that cannot be shared are refused with the specified codes") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Fixture plain;
  const Name buffer = s.gl_buffer(Bytes(16));
  CHECK(refusal(clCreateFromGLBuffer, plain.context, 0, buffer) == CL_INVALID_CONTEXT);
  CHECK(refusal(clCreateFromGLBuffer, s.context, CL_MEM_USE_HOST_PTR, buffer) == CL_INVALID_VALUE);
  for (const Name bad : {0U, 999U, s.gl_buffer({})}) {
    CHECK(refusal(clCreateFromGLBuffer, s.context, 0, bad) == CL_INVALID_GL_OBJECT);
  }

  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  const auto refusal_of = [&](Enum target, int level) {
    return refusal(clCreateFromGLTexture, s.context, 0, target, level, texture);
  };
  CHECK(refusal_of(GL_TEXTURE_2D, 0) == CL_INVALID_GL_OBJECT);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 4, 4, 0, GL_RGB, GL_UNSIGNED_BYTE, nullptr);
  CHECK(refusal_of(GL_TEXTURE_2D, 0) == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  CHECK(refusal_of(GL_TEXTURE_2D, -1) == CL_INVALID_MIP_LEVEL);
  CHECK(refusal_of(GL_TEXTURE_2D, 2) == CL_INVALID_GL_OBJECT);
  CHECK(refusal_of(GL_TEXTURE_2D, 3) == CL_INVALID_MIP_LEVEL);
  CHECK(refusal_of(GL_TEXTURE_3D, 0) == CL_INVALID_GL_OBJECT);
  CHECK(refusal_of(GL_TEXTURE_CUBE_MAP, 0) == CL_INVALID_VALUE);
  CHECK(refusal(clCreateFromGLTexture3D, s.context, 0, GL_TEXTURE_2D, 0, texture) ==
        CL_INVALID_VALUE);
  CHECK(refusal(clCreateFromGLRenderbuffer, s.context, 0, 999) == CL_INVALID_GL_OBJECT);
  CHECK(refusal(clCreateFromGLRenderbuffer, s.context, 0, s.gl_renderbuffer(GL_RGBA8, 4, 4, 4)) ==
        CL_INVALID_OPERATION);

  const Buffer shared = s.share_buffer(buffer);
  const Buffer own = s.make_buffer(16);
  const cl_mem none = nullptr;
  std::size_t size = 0;
  CHECK(clGetGLObjectInfo(own, nullptr, nullptr) == CL_INVALID_GL_OBJECT);
  CHECK(clGetGLTextureInfo(shared, CL_GL_MIPMAP_LEVEL, 0, nullptr, &size) == CL_INVALID_GL_OBJECT);
  for (const auto enqueue : {clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects}) {
    CHECK(enqueue(s.queue, 0, nullptr, 0, nullptr, nullptr) == CL_SUCCESS);
    CHECK(enqueue(s.queue, 0, shared.address(), 0, nullptr, nullptr) == CL_INVALID_VALUE);
    CHECK(enqueue(s.queue, 1, &none, 0, nullptr, nullptr) == CL_INVALID_MEM_OBJECT);
    CHECK(enqueue(s.queue, 1, own.address(), 0, nullptr, nullptr) == CL_INVALID_GL_OBJECT);
    CHECK(enqueue(s.queue, 1, shared.address(), 1, nullptr, nullptr) == CL_INVALID_EVENT_WAIT_LIST);
    CHECK(enqueue(plain.queue, 1, shared.address(), 0, nullptr, nullptr) == CL_INVALID_CONTEXT);
  }
  CHECK(s.gl.GetError() == 0);
}

TEST_CASE("A texture that OpenGL has resized or deleted fails its acquire") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Name name = s.gl_texture(GL_TEXTURE_2D);
  const Bytes texels = random_bytes(64, 1);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
  const Buffer image = s.share_texture(GL_TEXTURE_2D, 0, name);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 512, 512, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  // NVIDIA's OpenGL refuses to resize a texture that CUDA has registered.
  if (s.gl.GetError() != 0) {
    CHECK(s.exchange(image, {4, 4, 1}, texels) == texels);
  } else {
    CHECK(outcome_of_acquire(s, image) == CL_INVALID_GL_OBJECT);
  }
  s.gl.DeleteTextures(1, &name);
  CHECK(outcome_of_acquire(s, image) == CL_INVALID_GL_OBJECT);
  CHECK(outcome_of_acquire(s, s.share_buffer(s.gl_buffer(Bytes(4)))) == CL_COMPLETE);
}

TEST_CASE("A buffer that OpenGL has resized keeps its new contents") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(4096, 1)));
  const Bytes bytes = random_bytes(GENERATE(64, 4000, 8192), 1);
  s.gl.BufferData(GL_ARRAY_BUFFER, std::ssize(bytes), bytes.data(), GL_STREAM_DRAW);
  CHECK(outcome_of_acquire(s, buffer) == CL_INVALID_GL_OBJECT);
  s.release(buffer);
  CHECK((s.gl_read(std::ssize(bytes)) == bytes));
}

TEST_CASE("A texture can be resized as soon as its image is released, with no wait") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Name name = s.gl_texture(GL_TEXTURE_2D);
  for (const int side : {8, 600, 520, 4}) {
    const Triple size{std::size_t(side), std::size_t(side), 1};
    const Bytes texels = random_bytes(4UL * side * side, side);
    s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                    texels.data());
    REQUIRE(s.gl.GetError() == 0);
    const Buffer image = s.share_texture(GL_TEXTURE_2D, 0, name);
    CHECK((s.exchange(image, size, texels) == texels));
  }
}

TEST_CASE("An image's registration ends with its last reference, or with its last command",
          "[standin]") {
  const Shared s(kinds_of_context().front());
  REQUIRE(eventually([] { return registered() == 0; }));
  const Name name = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 512, 512, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  Buffer image = s.share_texture(GL_TEXTURE_2D, 0, name);
  const bool is_held = GENERATE(false, true);
  const Event gate(create(clCreateUserEvent, s.context));
  ok(clEnqueueAcquireGLObjects(s.queue, 1, image.address(), is_held ? 1 : 0,
                               is_held ? gate.address() : nullptr, nullptr));
  const cl_float4 white{{1, 1, 1, 1}};
  ok(clEnqueueFillImage(s.queue, image, &white, zero_origin.data(), Triple{512, 512, 1}.data(), 0,
                        nullptr, nullptr));
  s.release(image);
  image.reset();
  CHECK(registered() == (is_held ? 1 : 0));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(registered() == 0);
  Bytes texels(4UL * 512 * 512);
  s.gl.GetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
  CHECK((texels == Bytes(texels.size(), 255)));
}

TEST_CASE("A loop that never waits learns of a failed acquire, and its other objects recover") {
  const Shared s(kinds_of_context().front());
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  const Buffer image = s.share_texture(GL_TEXTURE_2D, 0, texture);
  s.gl.DeleteTextures(1, &texture);
  const Buffer first = s.share_buffer(s.gl_buffer(Bytes(4, 1)));
  const Buffer second = s.share_buffer(s.gl_buffer(Bytes(4, 1)));
  const std::array healthy{first.get(), second.get()};
  const std::array broken{second.get(), image.get()};

  // The copy may fail within the call, or later.
  const cl_int at_once = clEnqueueAcquireGLObjects(s.queue, 2, broken.data(), 0, nullptr, nullptr);
  const cl_int later = clEnqueueReleaseGLObjects(s.queue, 1, healthy.data(), 0, nullptr, nullptr);
  CHECK((at_once != CL_SUCCESS || later != CL_SUCCESS));

  s.gl_write(Bytes(4, 2));
  ok(clEnqueueAcquireGLObjects(s.queue, 2, healthy.data(), 0, nullptr, nullptr));
  CHECK(s.read<std::uint8_t>(second) == Bytes(4, 2));
  fill(s.queue, second, 3);
  ok(clEnqueueReleaseGLObjects(s.queue, 2, healthy.data(), 0, nullptr, nullptr));
  CHECK(s.gl_read(4) == Bytes(4, 3));
}

}  // namespace
}  // namespace clutch::test
