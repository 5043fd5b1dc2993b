// When OpenGL and OpenCL see each other's changes to an object.

#include <future>

#include "gl/shared_fixture.h"
#include "support/command_buffer.h"
#include "support/semaphore.h"

namespace clutch::test {
namespace {

TEST_CASE("Each API sees the other's changes to a buffer with no wait, and OpenGL's state stays") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Kernel add = s.build_kernel(add_source);
  constexpr std::size_t size = 300'001;
  const Name name = s.gl_buffer(Bytes(size));
  const Name texture = s.gl_texture(GL_TEXTURE_2D);
  s.gl.PixelStorei(0x1234, 0);

  const Buffer buffer = s.share_buffer(name);
  CHECK(info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) == size);
  for (unsigned frame = 0; frame < 3; ++frame) {
    const Bytes bytes = random_bytes(size, frame);
    s.gl_write(bytes);
    s.acquire(buffer);
    s.run(add, {{size}}, buffer, cl_uchar{7});
    s.release(buffer);
    CHECK((s.gl_read(size) == added(bytes, 7)));
  }

  CHECK(s.gl.current() == s.gl.context);
  CHECK(s.gl.GetError() == GL_INVALID_ENUM);
  CHECK(s.gl.GetError() == 0);
  Name bound = 0;
  s.gl.other("glGetIntegerv", GL_ARRAY_BUFFER_BINDING, &bound);
  CHECK(bound == name);
  s.gl.other("glGetIntegerv", GL_TEXTURE_BINDING_2D, &bound);
  CHECK(bound == texture);
}

TEST_CASE("Several objects go as one command, between the queues of any devices") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Kernel add = s.build_kernel(add_source);
  const Bytes bytes = random_bytes(1000, 1);
  const Name first = s.gl_buffer(bytes);
  // The host may neither map nor write this one.
  s.gl_buffer({});
  s.gl.other(s.gl.is_es ? "glBufferStorageEXT" : "glBufferStorage", GL_ARRAY_BUFFER, 1000L,
             bytes.data(), 0U);
  Name second = 0;
  s.gl.other("glGetIntegerv", GL_ARRAY_BUFFER_BINDING, &second);
  const std::array buffers{s.share_buffer(first), s.share_buffer(second)};
  const std::array handles{buffers[0].get(), buffers[1].get()};

  const Queue unordered =
      s.make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  const Queue other = s.make_queue(0, s.devices.back());
  Event acquired;
  Event computed;
  Event released;
  ok(clEnqueueAcquireGLObjects(unordered, 2, handles.data(), 0, nullptr, acquired.out()));
  ok(clEnqueueBarrierWithWaitList(other, 1, acquired.address(), nullptr));
  for (cl_uchar index = 0; index < 2; ++index) {
    set_arguments(add, buffers[index], cl_uchar(index + 1));
    ok(enqueue(other, add, {{1000}}, computed.out()));
  }
  ok(clEnqueueReleaseGLObjects(unordered, 2, handles.data(), 1, computed.address(),
                               released.out()));

  CHECK(s.gl_read(1000) == added(bytes, 2));
  s.gl.BindBuffer(GL_ARRAY_BUFFER, first);
  CHECK(s.gl_read(1000) == added(bytes, 1));
  ok(clWaitForEvents(1, released.address()));
  CHECK(info<cl_command_type>(clGetEventInfo, acquired, CL_EVENT_COMMAND_TYPE) ==
        CL_COMMAND_ACQUIRE_GL_OBJECTS);
  CHECK(info<cl_command_type>(clGetEventInfo, released, CL_EVENT_COMMAND_TYPE) ==
        CL_COMMAND_RELEASE_GL_OBJECTS);
  CHECK(info<cl_ulong>(clGetEventProfilingInfo, acquired, CL_PROFILING_COMMAND_END) <=
        info<cl_ulong>(clGetEventProfilingInfo, released, CL_PROFILING_COMMAND_START));
}

TEST_CASE("A copy is left out only where it would change nothing or destroy newer contents") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Name name = s.gl_buffer(Bytes(256, 1));
  const Buffer read_only = s.share_buffer(name, CL_MEM_READ_ONLY);
  const Buffer write_only = s.share_buffer(name, CL_MEM_WRITE_ONLY);

  s.acquire(read_only);
  CHECK(s.read<std::uint8_t>(read_only) == Bytes(256, 1));
  s.gl_write(Bytes(256, 2));
  s.release(read_only);
  CHECK(s.gl_read(256) == Bytes(256, 2));

  // Transfers may write a read-only object, from a command buffer too.
  s.acquire(read_only);
  fill(s.queue, read_only, 3);
  s.release(read_only);
  CHECK(s.gl_read(256) == Bytes(256, 3));
  const Commands commands(s.queue);
  const std::uint8_t four = 4;
  ok(commands.record("clCommandFillBufferKHR", read_only.get(), &four, sizeof four, 0UL, 256UL));
  ok(commands.finalize());
  s.acquire(read_only);
  ok(commands.enqueue());
  s.release(read_only);
  CHECK(s.gl_read(256) == Bytes(256, 4));

  // An object that was never acquired has nothing to give, and one that is keeps what it has.
  s.release(write_only);
  s.acquire(write_only);
  fill(s.queue, sub_buffer(write_only, 0, 128), 5);
  s.acquire(write_only);
  s.release(write_only);
  Bytes halves(256, 4);
  std::fill_n(halves.begin(), 128, 5);
  CHECK(s.gl_read(256) == halves);
}

TEST_CASE("A release behind a user event returns, and setting the event waits for it") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(1 << 20, 1)));
  const cl_int status = GENERATE(CL_COMPLETE, -1);
  const Event gate(create(clCreateUserEvent, s.context));
  Event released;
  s.acquire(buffer);
  fill(s.queue, buffer, 2, gate);
  ok(clEnqueueReleaseGLObjects(s.queue, 1, buffer.address(), 0, nullptr, released.out()));
  CHECK(status_of(released) == CL_QUEUED);
  ok(clSetUserEventStatus(gate, status));
  CHECK((status == CL_COMPLETE ? status_of(released) == CL_COMPLETE : status_of(released) < 0));
  CHECK((s.gl_read(1 << 20) == Bytes(1 << 20, status == CL_COMPLETE ? 2 : 1)));

  // Even a release that failed has given the object back.
  clFinish(s.queue);
  s.gl_write(Bytes(1 << 20, 3));
  s.acquire(buffer);
  CHECK((s.read<std::uint8_t>(buffer) == Bytes(1 << 20, 3)));
}

TEST_CASE("A release behind a semaphore is waited for by whichever call sets it free") {
  const Shared s(kinds_of_context().front());
  const Buffer buffer = s.share_buffer(s.gl_buffer(Bytes(1 << 20, 0)));
  const Semaphore semaphore(s);
  const Queue other = s.make_queue();
  for (std::uint8_t frame = 1; frame <= 30; ++frame) {
    const Event gate(create(clCreateUserEvent, s.context));
    s.acquire(buffer);
    ok(semaphore.wait(s.queue));
    fill(s.queue, buffer, frame);
    if (frame % 3 == 0) s.release(buffer);
    ok(semaphore.signal(other, gate));
    if (frame % 3 == 1) s.release(buffer);
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    if (frame % 3 == 2) s.release(buffer);
    CHECK((s.gl_read(1 << 20) == Bytes(1 << 20, frame)));
  }
  s.acquire(buffer);
  ok(semaphore.wait(s.queue));
  fill(s.queue, buffer, 99);
  s.release(buffer);
  ok(semaphore.signal(other));
  CHECK((s.gl_read(1 << 20) == Bytes(1 << 20, 99)));
}

TEST_CASE("A fence orders OpenGL's commands before another thread's acquire") {
  EACH_KIND(kind);
  const Shared s(kind);
  const Name name = s.gl_renderbuffer(GL_RGBA8, 1024, 1024);
  const Buffer image(create(clCreateFromGLRenderbuffer, s.context, CL_MEM_READ_ONLY, name));
  const Scratch framebuffer = s.gl_framebuffer();
  s.gl.FramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  s.gl.other("glClearColor", 1.F, 0.F, 0.F, 1.F);
  s.gl.other("glClear", GL_COLOR_BUFFER_BIT);
  const auto fence = static_cast<cl_GLsync>(s.gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
  const auto from_fence = reinterpret_cast<clCreateEventFromGLsyncKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(s.platform, "clCreateEventFromGLsyncKHR"));
  const Event drawn(create(from_fence, s.context, fence));
  s.gl.DeleteSync(fence);

  auto pixels = std::async(std::launch::async, [&] {
    ok(clEnqueueAcquireGLObjects(s.queue, 1, image.address(), 1, drawn.address(), nullptr));
    return read_image<std::uint32_t>(s.queue, image, {1024, 1024, 1});
  });
  CHECK((pixels.get() == std::vector<std::uint32_t>(1 << 20, 0xFF00'00FF)));
  CHECK(status_of(drawn) == CL_COMPLETE);
  CHECK(info<cl_command_queue>(clGetEventInfo, drawn, CL_EVENT_COMMAND_QUEUE) == nullptr);
  CHECK(info<cl_command_type>(clGetEventInfo, drawn, CL_EVENT_COMMAND_TYPE) ==
        CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
  CHECK(clSetUserEventStatus(drawn, CL_COMPLETE) == CL_INVALID_EVENT);

  // Unlike a user event, a fence does not put off the wait for a release.
  s.gl.other("glClear", GL_COLOR_BUFFER_BIT);
  const Event again(
      create(from_fence, s.context,
             static_cast<cl_GLsync>(s.gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0))));
  Event released;
  ok(clEnqueueReleaseGLObjects(s.queue, 1, image.address(), 1, again.address(), released.out()));
  CHECK(status_of(released) <= CL_SUBMITTED);

  CHECK(refusal(from_fence, s.context, nullptr) == CL_INVALID_GL_OBJECT);
  CHECK(refusal(from_fence, Fixture().context, fence) == CL_INVALID_CONTEXT);
}

}  // namespace
}  // namespace clutch::test
