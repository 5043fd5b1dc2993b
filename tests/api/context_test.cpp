#include "support/fixture.h"

namespace clutch::test {
namespace {

using Properties = std::vector<cl_context_properties>;

TEST_CASE_METHOD(Fixture, "A context gives back its properties, and each device once") {
  const Properties properties{CL_CONTEXT_PLATFORM,
                              reinterpret_cast<cl_context_properties>(platform), 0};
  const cl_device_id twice[] = {device, device};
  const Context made(create(clCreateContext, properties.data(), 2, twice, nullptr, nullptr));
  CHECK(info_array<cl_context_properties>(clGetContextInfo, made, CL_CONTEXT_PROPERTIES) ==
        properties);
  CHECK(info<cl_device_id>(clGetContextInfo, made, CL_CONTEXT_DEVICES) == device);
  CHECK(
      info_array<cl_context_properties>(clGetContextInfo, context, CL_CONTEXT_PROPERTIES).empty());
}

TEST_CASE_METHOD(Fixture, "A context can be made from a type") {
  const Properties properties{CL_CONTEXT_PLATFORM,
                              reinterpret_cast<cl_context_properties>(platform), 0};
  const Context all(
      create(clCreateContextFromType, properties.data(), CL_DEVICE_TYPE_ALL, nullptr, nullptr));
  CHECK(info_array<cl_device_id>(clGetContextInfo, all, CL_CONTEXT_DEVICES) == devices);
  CHECK(refusal(clCreateContextFromType, properties.data(), CL_DEVICE_TYPE_ACCELERATOR, nullptr,
                nullptr) == CL_DEVICE_NOT_FOUND);
}

TEST_CASE_METHOD(Fixture, "Bad context properties are refused") {
  const Properties properties = GENERATE(
      Properties{0x7777, 1, 0}, Properties{CL_CONTEXT_INTEROP_USER_SYNC, 2, 0},
      Properties{CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE, 0});
  CHECK(refusal(clCreateContext, properties.data(), 1, &device, nullptr, nullptr) ==
        CL_INVALID_PROPERTY);
}

TEST_CASE_METHOD(Fixture, "A context outlives its programs, and then calls back newest first") {
  static std::string calls;
  auto note = [](cl_context, void* letter) { calls += static_cast<const char*>(letter); };
  ok(clSetContextDestructorCallback(context, note, const_cast<char*>("a")));
  ok(clSetContextDestructorCallback(context, note, const_cast<char*>("b")));
  Program program = make_program("");
  queue.reset();
  context.reset();
  CHECK(calls.empty());
  program.reset();
  CHECK(calls == "ba");
}

}  // namespace
}  // namespace clutch::test
