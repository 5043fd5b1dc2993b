#include <future>

#include "support/fixture.h"
#include "support/process.h"
#include "support/ptx_runs.h"

namespace clutch::test {
namespace {

/// A source whose kernel `k` stores the value of `expression`.
std::string storing(const std::string& expression) {
  return "kernel void k(global int* out) { *out = " + expression + "; }\n";
}

struct ProgramFixture : Fixture {
  cl_int value_of(cl_program program) const {
    const Buffer out = make_buffer(sizeof(cl_int));
    run(Kernel(create(clCreateKernel, program, "k")), {{1}}, out);
    return read<cl_int>(out)[0];
  }

  template <class T>
  T build_info(cl_program program, cl_program_build_info name) const {
    return info<T>(clGetProgramBuildInfo, program, device, name);
  }

  static cl_int try_build(cl_program program, const char* options = nullptr) {
    return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  }

  Program compile(const std::string& source) const {
    Program program = make_program(source);
    ok(clCompileProgram(program, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }

  Program link(const std::vector<cl_program>& inputs, const char* options = nullptr) const {
    return Program(create(clLinkProgram, context, 0, nullptr, options, inputs.size(), inputs.data(),
                          nullptr, nullptr));
  }

  /// For the first device.
  static std::vector<unsigned char> binary_of(cl_program program) {
    const auto sizes = info_array<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    std::vector<unsigned char> binary(sizes.at(0));
    std::vector<unsigned char*> places(sizes.size());
    places[0] = binary.data();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(unsigned char*),
                        places.data(), nullptr));
    return binary;
  }

  Program from_binary(const std::vector<unsigned char>& binary) const {
    const unsigned char* bytes = binary.data();
    const std::size_t size = binary.size();
    return Program(create(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, nullptr));
  }
};

TEST_CASE_METHOD(ProgramFixture, "A clean build has an empty log and lists its kernels") {
  const Program program = build("kernel void a() {} void helper() {} kernel void b() {}", "-DX=1");
  CHECK(build_log(program).empty());
  CHECK(build_info<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS);
  CHECK(info_string(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS) == "-DX=1");
  CHECK(info_string(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) == "a;b");
  CHECK(refusal(clCreateKernel, program, "helper") == CL_INVALID_KERNEL_NAME);
}

TEST_CASE_METHOD(ProgramFixture, "A failed build names the user's line, and the next one works") {
  const Program program = make_program("\n\n" + storing("VALUE"));
  CHECK(try_build(program) == CL_BUILD_PROGRAM_FAILURE);
  CHECK(build_info<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_ERROR);
  CHECK(contains(build_log(program), ":3:"));
  CHECK(refusal(clCreateKernel, program, "k") == CL_INVALID_PROGRAM_EXECUTABLE);
  ok(try_build(program, "-D VALUE=7"));
  CHECK(value_of(program) == 7);
}

TEST_CASE_METHOD(ProgramFixture, "Bad options have their own code, and the log names them") {
  const Program program = make_program(storing("1"));
  CHECK(try_build(program, "-no-such-option") == CL_INVALID_BUILD_OPTIONS);
  CHECK(contains(build_log(program), "-no-such-option"));
  CHECK(try_build(program, "-I \"unterminated") == CL_INVALID_BUILD_OPTIONS);
}

TEST_CASE_METHOD(ProgramFixture, "Source strings are joined, with or without their zeros") {
  const char* pieces[] = {"kernel void k(global int* out)", " { *out = 4ignored", "2; }"};
  const std::size_t lengths[] = {sizeof "kernel void k(global int* out)", 11, 0};
  const Program program(create(clCreateProgramWithSource, context, 3, &pieces[0], lengths));
  ok(try_build(program));
  CHECK(value_of(program) == 42);
}

TEST_CASE_METHOD(ProgramFixture, "CRLF, a BOM, accents and spaces in paths build like clean text") {
  const TemporaryFolder folder;
  const std::filesystem::path includes = folder.path() / "my kernels é";
  write_file(includes / "größe.h", "\xEF\xBB\xBF#define SIZE \\\r\n  9\r\n");
  const std::string source = "\xEF\xBB\xBF// café, caf\xE9\r\n#include \"größe.h\"\r\n";
  const Program program = build(source + storing("SIZE"), "-I \"" + includes.string() + "\"\r\n");
  CHECK(build_log(program).empty());
  CHECK(value_of(program) == 9);
}

TEST_CASE_METHOD(ProgramFixture, "A program cannot be built again while it has kernels") {
  const Program program = build(storing("1"));
  Kernel kernel(create(clCreateKernel, program, "k"));
  Kernel clone(create(clCloneKernel, kernel));
  kernel.reset();
  CHECK(try_build(program) == CL_INVALID_OPERATION);
  clone.reset();
  CHECK(try_build(program) == CL_SUCCESS);
}

TEST_CASE_METHOD(ProgramFixture, "The build callback sees the final status, good or bad") {
  const bool good = GENERATE(true, false);
  struct Seen {
    cl_device_id device;
    std::vector<cl_build_status> statuses;
  } seen{device};
  auto notify = [](cl_program program, void* data) {
    Seen& so_far = *static_cast<Seen*>(data);
    so_far.statuses.push_back(info<cl_build_status>(clGetProgramBuildInfo, program, so_far.device,
                                                    CL_PROGRAM_BUILD_STATUS));
  };
  clBuildProgram(make_program(storing(good ? "1" : "?")), 0, nullptr, nullptr, notify, &seen);
  CHECK(seen.statuses == std::vector<cl_build_status>{good ? CL_BUILD_SUCCESS : CL_BUILD_ERROR});
}

TEST_CASE_METHOD(ProgramFixture, "A kernel runs only on the devices that it was built for") {
  const Program program = make_program("kernel void k() {}");
  ok(clBuildProgram(program, 1, &device, nullptr, nullptr, nullptr));
  const Kernel kernel(create(clCreateKernel, program, "k"));
  for (cl_device_id other : devices) {
    CHECK(enqueue(make_queue(0, other), kernel, {{1}}) ==
          (other == device ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE));
  }
}

TEST_CASE_METHOD(ProgramFixture, "Threads build programs side by side") {
  std::vector<std::future<Program>> builds(6);
  for (std::size_t i = 0; i < builds.size(); ++i) {
    builds[i] = std::async(std::launch::async,
                           [this, i] { return build(storing(std::to_string(100 + i % 3))); });
  }
  for (int i = 0; auto& built : builds) CHECK(value_of(built.get()) == 100 + i++ % 3);
}

TEST_CASE_METHOD(ProgramFixture, "A stored binary builds and runs") {
  const Program program = from_binary(binary_of(build(storing("5"))));
  CHECK(build_info<cl_program_binary_type>(program, CL_PROGRAM_BINARY_TYPE) ==
        CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  CHECK(refusal(clCreateKernel, program, "k") == CL_INVALID_PROGRAM_EXECUTABLE);
  ok(try_build(program, "-DIGNORED"));
  CHECK(value_of(program) == 5);
}

TEST_CASE_METHOD(ProgramFixture, "A binary may have zeros added, as text would") {
  std::vector<unsigned char> binary = binary_of(build(storing("5")));
  binary.resize(binary.size() + GENERATE(1, 7));
  const Program program = from_binary(binary);
  ok(try_build(program));
  CHECK(value_of(program) == 5);
}

TEST_CASE_METHOD(ProgramFixture, "PTX is a binary on NVIDIA's GPUs alone", "[hardware]") {
  if (device_info<cl_uint>(CL_DEVICE_VENDOR_ID) == 0x10DE) {
    check_opencl_sample(*this);
    check_cuda_sample(*this);
  } else {
    CHECK_THROWS_AS(kernel_from_ptx(*this, sample_cuda_ptx), Failure);
  }
}

TEST_CASE_METHOD(ProgramFixture, "A damaged binary is refused") {
  std::vector<unsigned char> binary = binary_of(build(storing("5")));
  SECTION("cut short") { binary.resize(binary.size() / 2); }
  SECTION("one bit changed") { binary[binary.size() / 2] ^= 1; }
  SECTION("something else") { binary.assign(3, 'x'); }
  const unsigned char* bytes = binary.data();
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  CHECK(refusal(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, &status) ==
        CL_INVALID_BINARY);
  CHECK(status == CL_INVALID_BINARY);
}

TEST_CASE_METHOD(ProgramFixture, "Objects and libraries link, also from their binaries") {
  const Program caller = compile("int twice(int);" + storing("twice(21)"));
  const Program library = link({compile("int twice(int x) { return 2 * x; }")}, "-create-library");
  CHECK(build_info<cl_program_binary_type>(caller, CL_PROGRAM_BINARY_TYPE) ==
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  CHECK(build_info<cl_program_binary_type>(library, CL_PROGRAM_BINARY_TYPE) ==
        CL_PROGRAM_BINARY_TYPE_LIBRARY);
  CHECK(value_of(link({caller, library})) == 42);
  CHECK(value_of(link({from_binary(binary_of(caller)), from_binary(binary_of(library))})) == 42);
}

TEST_CASE_METHOD(ProgramFixture, "A failed link still gives a program, for its log") {
  const Program caller = compile("int twice(int);" + storing("twice(21)"));
  cl_int code = CL_SUCCESS;
  const Program linked(
      clLinkProgram(context, 0, nullptr, nullptr, 1, caller.address(), nullptr, nullptr, &code));
  CHECK(code == CL_LINK_PROGRAM_FAILURE);
  CHECK(contains(build_log(linked), "twice"));
  CHECK(refusal(clLinkProgram, context, 0, nullptr, "-bad", 1, caller.address(), nullptr,
                nullptr) == CL_INVALID_LINKER_OPTIONS);
  CHECK(refusal(clLinkProgram, context, 0, nullptr, nullptr, 1, make_program("").address(), nullptr,
                nullptr) == CL_INVALID_OPERATION);
}

TEST_CASE_METHOD(ProgramFixture, "A link's callback gets only a program that the call returns") {
  const Program caller = compile("int twice(int);" + storing("twice(21)"));
  const auto note = [](cl_program program, void* seen) {
    *static_cast<cl_program*>(seen) = program;
  };
  const char* options = GENERATE("-create-library", "", "-bad");
  cl_program seen = nullptr;
  const Program linked(
      clLinkProgram(context, 0, nullptr, options, 1, caller.address(), note, &seen, nullptr));
  CHECK((linked.get() == nullptr) == (options == std::string("-bad")));
  CHECK(seen == linked.get());
}

TEST_CASE_METHOD(ProgramFixture, "Of two embedded headers with one name, the first is used") {
  const Program first = make_program("#define VALUE 1");
  const Program second = make_program("#define VALUE 2");
  const cl_program headers[] = {first, second};
  const char* names[] = {"lib/value.h", "lib/value.h"};
  const Program program = make_program("#include \"lib/value.h\"\n" + storing("VALUE"));
  ok(clCompileProgram(program, 0, nullptr, nullptr, 2, headers, names, nullptr, nullptr));
  CHECK(value_of(link({program})) == 1);
}

/// Each work-item gives the bits that it finds in each kind of memory, and then leaves ones there.
constexpr const char* leftovers_source = R"(
  uint swap(volatile local uchar* bytes, uint size) {
    uint found = 0;
    for (uint i = get_local_id(0); i < size; i += get_local_size(0)) {
      found |= bytes[i];
      bytes[i] = 255;
    }
    return found;
  }
  kernel void k(global uint2* found, local uchar* first, local uchar* second, uint size) {
    local uchar odd[301];
    local uint large[2000];
    uint2 bits = {swap(first, size) | swap(second, size) | swap(odd, sizeof odd) |
                  swap((local uchar*)large, sizeof large), 0};
    volatile uint own[500];
    for (uint i = 0; i < size; ++i) {
      bits.y |= own[i];
      own[i] = UINT_MAX;
    }
    found[get_global_id(0)] = bits;
  })";

TEST_CASE_METHOD(ProgramFixture,
                 "A context can have its kernels start with zeros in their memory") {
  const std::size_t kind = GENERATE(0, 1);
  const bool is_stored = GENERATE(false, true);
  CAPTURE(kind, is_stored);
  const Program ordinary = build(leftovers_source);
  std::array<cl_context_properties, 3> properties{CL_CONTEXT_MEMORY_INITIALIZE_KHR, 4, 0};
  CHECK(refusal(clCreateContext, properties.data(), 1, &device, nullptr, nullptr) ==
        CL_INVALID_PROPERTY);
  properties[1] =
      kind == 0 ? CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR : CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR;
  context = Context(create(clCreateContext, properties.data(), 1, &device, nullptr, nullptr));
  queue = make_queue();

  const Program program =
      is_stored ? from_binary(binary_of(ordinary)) : make_program(leftovers_source);
  ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  const Kernel kernel(create(clCreateKernel, program, "k"));
  const Buffer found = upload(std::vector<cl_uint>(2UL * 3072, 1));
  for (int launch = 0; launch < 2; ++launch) {
    run(kernel, {{3072}, {48}}, found, Local{499}, Local{499}, cl_uint{499});
  }
  const std::vector bits = read<cl_uint>(found);
  cl_uint any = 0;
  for (std::size_t i = kind; i < bits.size(); i += 2) any |= bits[i];
  CHECK(any == 0);
}

}  // namespace
}  // namespace clutch::test
