// Finding devices: what it costs, what they say of themselves, and what a bad driver leads to.

#include <array>
#include <filesystem>
#include <iterator>
#include <map>

#include "standin/standin_fixture.h"
#include "support/process.h"

namespace clutch::test {
namespace {

std::string name_of(cl_device_id device) {
  return info_string(clGetDeviceInfo, device, CL_DEVICE_NAME);
}

/// Leaves the choice of back ends to Clutch, with any real GPU hidden, and returns the log.
std::string log_of_falling_back(std::map<std::string, std::string> variables) {
  variables.insert({{"CLUTCH_BACKENDS", ""},
                    {"CLUTCH_LOG", "info"},
                    {"CUDA_VISIBLE_DEVICES", "-1"},
                    {"HIP_VISIBLE_DEVICES", "-1"}});
  const Outcome outcome = run_child("child: only the CPU device is listed", variables);
  INFO(outcome.output << outcome.errors);
  CHECK(outcome.passed);
  UNSCOPED_INFO(outcome.errors);
  return outcome.errors;
}

TEST_CASE("child: devices are listed and queried", "[.child]") {
  const std::vector<cl_device_id> devices = all_devices();
  REQUIRE(devices.size() == 2);
  for (cl_device_id device : devices) {
    CHECK(info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU);
    CHECK(info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) == 4ULL << 30);
  }
  CHECK(driver().count("contexts") == 0);
  CHECK(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) == 1);
}

TEST_CASE("Listing devices makes no context and no thread", "[gpu]") {
  check_child("child: devices are listed and queried");
}

TEST_CASE("child: one device of two is used", "[.child]") {
  cl_device_id second = all_devices().at(1);
  const Context context(create(clCreateContext, nullptr, 1, &second, nullptr, nullptr));
  const Queue queue(create(clCreateCommandQueue, context, second, 0));
  const Buffer buffer(create(clCreateBuffer, context, CL_MEM_READ_WRITE, sizeof(int), nullptr));
  const int value = 7;
  ok(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, sizeof value, 0, nullptr,
                         nullptr));
  CHECK(read_buffer<int>(queue, buffer) == std::vector{7});
  CHECK(driver().count("contexts") == 1);
}

TEST_CASE("A device that is not used gets no context", "[gpu]") {
  check_child("child: one device of two is used");
}

TEST_CASE("child: only the CPU device is listed", "[.child]") {
  const std::vector<cl_device_id> devices = all_devices();
  REQUIRE(devices.size() == 1);
  CHECK(info<cl_device_type>(clGetDeviceInfo, devices[0], CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU);
}

TEST_CASE("A driver that cannot start gives the CPU device and a reason", "[gpu]") {
  CHECK(contains(log_of_falling_back({{"STANDIN_INIT_RESULT", "999"}}), "Init gave"));
}

TEST_CASE("A driver with no GPU gives the CPU device and a reason", "[gpu]") {
  CHECK(contains(log_of_falling_back({{"STANDIN_DEVICES", "0"}}),
                 on_cuda() ? "cuInit gave no device" : "finds no GPU"));
}

TEST_CASE("A damaged library gives the CPU device and a reason", "[gpu]") {
  const TemporaryFolder folder;
  write_file(folder.path() / (on_cuda() ? "libcuda.so.1" : "libamdhip64.so"), "damaged");
  CHECK(contains(log_of_falling_back({{"LD_LIBRARY_PATH", folder.path()}}), "file too short"));
}

TEST_CASE("A CUDA driver that is too old gives the CPU device and a reason", "[cuda]") {
  CHECK(contains(log_of_falling_back({{"STANDIN_VERSION", "11020"}}), "CUDA 11.2"));
}

TEST_CASE("A HIP of an unknown version gives the CPU device and a reason", "[hip]") {
  CHECK(contains(log_of_falling_back({{"STANDIN_VERSION", "50600001"}}), "is HIP 5.6.1"));
  CHECK(contains(log_of_falling_back({{"STANDIN_VERSION", "100000002"}}), "is HIP 10.0.2"));
}

TEST_CASE_METHOD(Fixture, "An NVIDIA device has NVIDIA's identity", "[cuda]") {
  CHECK(name_of(device) == "NVIDIA H100 stand-in");
  CHECK(device_info<cl_uint>(CL_DEVICE_VENDOR_ID) == 0x10DE);
  CHECK(device_info<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) == 9);
  CHECK(device_info<cl_uint>(CL_DEVICE_WARP_SIZE_NV) == 32);
  CHECK(device_info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) == 48 << 10);
  CHECK(device_info<cl_uint>(/*CL_DEVICE_PCI_SLOT_ID_NV*/ 0x4009) == 3);
  CHECK(clGetDeviceInfo(device, CL_DEVICE_BOARD_NAME_AMD, 0, nullptr, nullptr) == CL_INVALID_VALUE);
}

TEST_CASE_METHOD(Fixture, "An AMD device has AMD's identity", "[hip]") {
  const auto text = [&](cl_device_info name) { return info_string(clGetDeviceInfo, device, name); };
  const bool hip5 = text(CL_DRIVER_VERSION).starts_with("5.7.31921");
  CHECK((hip5 || text(CL_DRIVER_VERSION).starts_with("6.3.42134")));
  CHECK(name_of(device) == (hip5 ? "gfx1030" : "gfx942"));
  CHECK(text(CL_DEVICE_VENDOR) == "Advanced Micro Devices, Inc.");
  CHECK(device_info<cl_uint>(CL_DEVICE_VENDOR_ID) == 0x1002);
  CHECK(contains(text(CL_DEVICE_EXTENSIONS), "cl_amd_device_attribute_query"));
  CHECK(!contains(text(CL_DEVICE_EXTENSIONS), "cl_nv_"));
  CHECK(contains(text(CL_DEVICE_BOARD_NAME_AMD), hip5 ? "Radeon RX 6900 XT" : "Instinct MI300X"));
  CHECK(device_info<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD) == (hip5 ? 32 : 64));
  CHECK(device_info<cl_uint>(CL_DEVICE_GFXIP_MAJOR_AMD) == (hip5 ? 10 : 9));
  CHECK(device_info<cl_uint>(CL_DEVICE_GFXIP_MINOR_AMD) == (hip5 ? 3 : 4));

  using Uuid = std::array<cl_uchar, CL_UUID_SIZE_KHR>;
  CHECK(device_info<Uuid>(CL_DEVICE_UUID_KHR) !=
        info<Uuid>(clGetDeviceInfo, devices.at(1), CL_DEVICE_UUID_KHR));
  const auto topology = device_info<std::array<cl_uchar, 24>>(CL_DEVICE_TOPOLOGY_AMD);
  CHECK(topology[0] == 1);
  CHECK(topology[21] == 0x80);
  const auto free_kib = device_info<std::array<std::size_t, 2>>(CL_DEVICE_GLOBAL_FREE_MEMORY_AMD);
  CHECK(free_kib[0] > 1 << 20);
  CHECK(free_kib[0] <= 4 << 20);
}

}  // namespace
}  // namespace clutch::test
