// What the library makes of an application's PTX. NVIDIA's assembler checks the rewritten code.

#include "program/ptx_binary.h"

#include "base/error.h"
#include "compiler/runner.h"
#include "support/catch.h"
#include "support/ptx_samples.h"

namespace clutch::test {
namespace {

using Kind = ArgumentInfo::Kind;

std::string header() { return ".version 7.0\n.target sm_70\n.address_size 64\n"; }

Executable adopted(const std::string& text) {
  REQUIRE(is_ptx(text));
  Executable executable = adopt_ptx(text, target_named("sm_90")).native.value_or(Executable{});
  check_with_ptxas(executable);
  return executable;
}

TEST_CASE("the PTX of NVIDIA's OpenCL is described, and gets what it expects of a launch") {
  const Executable executable = adopted(sample_opencl_ptx);
  REQUIRE(executable.kernels.size() == 1);
  const KernelInfo& kernel = executable.kernels[0];
  std::vector<std::tuple<Kind, std::uint32_t, std::uint32_t, bool>> arguments;
  arguments.reserve(kernel.arguments.size());
  for (const ArgumentInfo& argument : kernel.arguments) {
    arguments.emplace_back(argument.kind, argument.offset, argument.size, argument.may_be_pointer);
  }
  CHECK(arguments == decltype(arguments){{Kind::global_pointer, 0, 8, false},
                                         {Kind::constant_pointer, 8, 8, false},
                                         {Kind::value, 16, 16, false},
                                         {Kind::value, 32, 8, true},
                                         {Kind::local_pointer, 40, 8, false}});
  CHECK(kernel.required_local_size == std::array<std::uint32_t, 3>{4, 1, 1});
  CHECK(kernel.static_local_size == 16);
  CHECK(count(executable.code, "envreg") == 0);
  CHECK(count(executable.code, ".const") == 0);
  CHECK(count(executable.code, "add.u64 %rd3, %rd3, %clutch$local64;") == 1);
}

TEST_CASE("PTX is read in the forms that people and tools write") {
  const Executable executable =
      adopted("\xEF\xBB\xBF// caf\xC3\xA9\r\n" + header() +
              ".global .u32 counter; .shared .f32 tile[4][8], other;\n"
              ".func helper() { .reg .b32 r; mov.b32 r, %envreg4; ret; }\r\n"
              ".entry none { ret; } .entry empty() .reqntid 0x20 { ret; }\n"
              ".entry mixed(.param .u8 a,.param .f64 b,.param .u16 c,.param .align 16 .b8 d[16],"
              ".param .u32 .ptr.shared.align 4 e, .param .u64 .ptr .align 1 f).maxntid 64,1,1{"
              ".reg .b32 r;ld.param.u32 r,[e+0];st.shared.u32 [tile],r;ret;}");
  REQUIRE(executable.kernels.size() == 3);
  CHECK(executable.global_variable_size == 4);
  CHECK(executable.kernels[1].required_local_size == std::array<std::uint32_t, 3>{32, 1, 1});
  const KernelInfo& mixed = executable.kernels[2];
  std::vector<std::uint32_t> offsets;
  offsets.reserve(mixed.arguments.size());
  for (const ArgumentInfo& argument : mixed.arguments) offsets.push_back(argument.offset);
  CHECK(offsets == std::vector<std::uint32_t>{0, 8, 16, 32, 48, 56});
  CHECK(mixed.arguments[5].kind == Kind::global_pointer);
  CHECK(mixed.static_local_size == 128);
  CHECK(mixed.max_global_offset == 0);
}

TEST_CASE("PTX that cannot run as it expects is refused with the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {header() + ".entry k(.param .texref t) { ret; }", "images"},
      {header() + ".entry k() { tex.1d.v4.f32.s32 {a, b, c, d}, [t, {i}]; }", "images"},
      {header() + ".extern .func vprintf(); .entry k() { ret; }", "printf"},
      {header() + ".extern .shared .b8 all[]; .entry k() { ret; }", "'all'"},
      {header() + ".entry k() { mov.b32 r, %envreg20; }", "%envreg20"},
      {header() + ".entry k(.param .u64 .ptr .shared p) { mov.u64 r, p; }", "'p'"},
      {header() + ".entry k(.param .u64 .ptr .local p) { ret; }", "'p'"},
      {header() + ".entry k(.param .b8 p[40000]) { ret; }", "more than"},
      {header() + ".entry k() { ret;", "cut short"},
      {header(), "no kernel"},
      {".version 7.0\n.target sm_70\n.entry k() { ret; }", "address_size"},
      {".version 8.7\n.target sm_120\n.address_size 64\n.entry k() { ret; }", "sm_120"},
  }));
  std::string refusal;
  try {
    adopt_ptx(text, target_named("sm_90"));
  } catch (const Error& error) {
    if (error.code() == CL_INVALID_BINARY) refusal = error.what();
  }
  CAPTURE(text, refusal);
  CHECK(count(refusal, cause) == 1);
}

}  // namespace
}  // namespace clutch::test
