#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <span>

#include "support/features.h"
#include "support/fixture.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

/// Every handle starts with it. A loader answers some bad calls itself; this reaches the driver.
const cl_icd_dispatch& dispatch_of(cl_platform_id platform) {
  return **reinterpret_cast<const cl_icd_dispatch* const*>(platform);
}

TEST_CASE("The platform is an ICD named Clutch, of OpenCL 3.1") {
  cl_platform_id platform = clutch_platform();
  CHECK(info_string(clGetPlatformInfo, platform, CL_PLATFORM_NAME) == "Clutch");
  CHECK(info_string(clGetPlatformInfo, platform, CL_PLATFORM_VERSION) == "OpenCL 3.1 Clutch");
  CHECK(info<cl_version>(clGetPlatformInfo, platform, CL_PLATFORM_NUMERIC_VERSION) ==
        CL_MAKE_VERSION(3, 1, 0));
  const std::string extensions = info_string(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS);
  CHECK(contains(extensions, "cl_khr_icd"));
  CHECK(contains(extensions, "cl_khr_fp64"));
  CHECK(info<cl_ulong>(clGetPlatformInfo, platform, CL_PLATFORM_HOST_TIMER_RESOLUTION) > 0);
}

TEST_CASE("A query with too little room fails and writes nothing") {
  char name[] = "....";
  CHECK(clGetPlatformInfo(clutch_platform(), CL_PLATFORM_NAME, 3, name, nullptr) ==
        CL_INVALID_VALUE);
  CHECK(std::string(name) == "....");
}

TEST_CASE("No slot of the dispatch table is null") {
  const std::span slots(
      reinterpret_cast<void* const*>(&dispatch_of(clutch_platform())),
      offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 2);
  CHECK(std::ranges::count(slots, nullptr) == 0);
}

TEST_CASE("The library exports only what a loader looks up") {
  Dl_info library{};
  REQUIRE(dladdr(&dispatch_of(clutch_platform()), &library) != 0);
  void* handle = dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(handle != nullptr);
  CHECK(dlsym(handle, "clIcdGetPlatformIDsKHR") != nullptr);
  CHECK(dlsym(handle, "clCreateContext") == nullptr);
  dlclose(handle);
}

TEST_CASE_METHOD(Fixture, "Null handles and those of the wrong type get their codes") {
  const cl_icd_dispatch& driver = dispatch_of(platform);
  void* wrong = GENERATE(false, true) ? queue.get() : nullptr;
  CHECK(driver.clRetainDevice(static_cast<cl_device_id>(wrong)) == CL_INVALID_DEVICE);
  CHECK(driver.clRetainContext(static_cast<cl_context>(wrong)) == CL_INVALID_CONTEXT);
  CHECK(driver.clRetainProgram(static_cast<cl_program>(wrong)) == CL_INVALID_PROGRAM);
  CHECK(driver.clRetainKernel(static_cast<cl_kernel>(wrong)) == CL_INVALID_KERNEL);
  CHECK(driver.clUnloadPlatformCompiler(static_cast<cl_platform_id>(wrong)) == CL_INVALID_PLATFORM);
  CHECK(refusal(driver.clCreatePipe, static_cast<cl_context>(wrong), 0, 4, 4, nullptr) ==
        CL_INVALID_CONTEXT);
}

TEST_CASE_METHOD(Fixture, "Absent features give the codes for a missing optional feature") {
  CHECK(refusal(clCreatePipe, context, 0, 4, 4, nullptr) == CL_INVALID_OPERATION);
  CHECK(refusal(clCreateProgramWithBuiltInKernels, context, 1, &device, "k") == CL_INVALID_VALUE);
  CHECK(clSetDefaultDeviceCommandQueue(context, device, queue) == CL_INVALID_OPERATION);
  CHECK(clGetPipeInfo(make_buffer(4), CL_PIPE_PACKET_SIZE, 0, nullptr, nullptr) ==
        CL_INVALID_MEM_OBJECT);

  cl_uint count = 1;
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  CHECK(clCreateSubDevices(device, equally, 0, nullptr, &count) == CL_INVALID_VALUE);
}

TEST_CASE_METHOD(Fixture, "child: a bad query", "[.child]") {
  CHECK(clGetContextInfo(context, 0x1234, 0, nullptr, nullptr) == CL_INVALID_VALUE);
  CHECK(LOOK_UP(clRetainSemaphoreKHR)(nullptr) == CL_INVALID_SEMAPHORE_KHR);
}

TEST_CASE("The cause of an error is printed only if CLUTCH_LOG asks") {
  const Outcome quiet = run_child("child: a bad query", {{"CLUTCH_LOG", ""}});
  CHECK(quiet.passed);
  CHECK(quiet.errors.empty());
  const std::string told = run_child("child: a bad query", {{"CLUTCH_LOG", "error"}}).errors;
  CHECK(contains(told,
                 "clutch: clGetContextInfo: CL_INVALID_VALUE: param_name 0x1234 is not a query"));
  CHECK(contains(told, "clutch: clRetainSemaphoreKHR: CL_INVALID_SEMAPHORE_KHR: "));
}

TEST_CASE_METHOD(Fixture, "child: the platform vendor", "[.child]") {
  const bool is_gpu = device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
  CHECK(info_string(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR) ==
        (is_gpu ? info_string(clGetDeviceInfo, device, CL_DEVICE_VENDOR) : "The Clutch project"));
}

TEST_CASE("CLUTCH_IDENTITY=vendor gives the platform its GPU's vendor") {
  check_child("child: the platform vendor", {{"CLUTCH_IDENTITY", "vendor"}});
}

}  // namespace
}  // namespace clutch::test
