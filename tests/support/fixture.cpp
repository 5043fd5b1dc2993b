#include "support/fixture.h"

#include <stdexcept>

namespace clutch::test {

void ok(cl_int code, Caller caller) {
  if (code == CL_SUCCESS) return;
  throw Failure(code, "OpenCL error " + std::to_string(code) + " at " + caller.file_name() + ":" +
                          std::to_string(caller.line()) + " (CLUTCH_LOG=error says why)");
}

cl_platform_id clutch_platform() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS) {
    std::vector<cl_platform_id> platforms(count);
    ok(clGetPlatformIDs(count, platforms.data(), nullptr));
    for (cl_platform_id platform : platforms) {
      // The version names Clutch under either identity.
      if (contains(info_string(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "Clutch")) {
        return platform;
      }
    }
  }
  throw std::runtime_error("the loader lists no Clutch: set OCL_ICD_VENDORS to its vendors folder");
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  ok(clGetDeviceIDs(clutch_platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
  std::vector<cl_device_id> devices(count);
  ok(clGetDeviceIDs(clutch_platform(), CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
  return devices;
}

cl_int enqueue(cl_command_queue queue, cl_kernel kernel, const Range& range, cl_event* event) {
  auto list = [](const std::vector<std::size_t>& sizes) {
    return sizes.empty() ? nullptr : sizes.data();
  };
  return clEnqueueNDRangeKernel(queue, kernel, range.global.size(), list(range.offset),
                                list(range.global), list(range.local), 0, nullptr, event);
}

Fixture::Fixture()
    : context(create(clCreateContext, nullptr, devices.size(), devices.data(), nullptr, nullptr)),
      queue(make_queue()) {}

Queue Fixture::make_queue(cl_command_queue_properties properties, cl_device_id on) const {
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
  return Queue(create(clCreateCommandQueueWithProperties, context, on ? on : device, list));
}

Buffer Fixture::make_buffer(std::size_t size, cl_mem_flags flags, void* host_ptr) const {
  return Buffer(create(clCreateBuffer, context, flags, size, host_ptr));
}

Program Fixture::make_program(const std::string& source) const {
  const char* text = source.c_str();
  return Program(create(clCreateProgramWithSource, context, 1, &text, nullptr));
}

Program Fixture::build(const std::string& source, const std::string& options) const {
  Program program = make_program(source);
  const cl_int code = clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
  if (code != CL_SUCCESS) {
    throw Failure(code,
                  "the build failed with " + std::to_string(code) + ":\n" + build_log(program));
  }
  return program;
}

std::string Fixture::build_log(cl_program program) const {
  return info_string(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

Kernel Fixture::build_kernel(const std::string& source, const std::string& options) const {
  Kernel kernel;
  ok(clCreateKernelsInProgram(build(source, options), 1, kernel.out(), nullptr));
  return kernel;
}

}  // namespace clutch::test
