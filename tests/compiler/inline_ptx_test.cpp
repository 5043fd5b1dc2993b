// tests/api/inline_ptx_test.cpp runs such kernels on a GPU. These tests read their PTX.

#include "compiler/runner.h"
#include "support/catch.h"

namespace clutch::test {
namespace {

CompileJob job_of(const std::string& statements) {
  return build_job(
      "sm_90", "kernel void f(global uint* p, constant uint* c, double x) {" + statements + "}");
}

std::string ptx_of(const std::string& statements) { return executable_of(job_of(statements)).code; }

TEST_CASE("a vector operand of inline PTX is all its bits in one register") {
  const auto [vector, bits] = GENERATE(table<std::string, std::string>({
      {R"("l"((uint2)(1, 2)))", "8589934593"},
      {R"("l"((float2)(0, 2)))", "4611686018427387904"},
      {R"("d"((ushort4)(1, 0, 0, 1)))", "281474976710657"},
      {R"("r"((ushort2)(1, 2)))", "131073"},
      {R"("r"((uchar3)(1, 2, 3)))", "197121"},
      {R"("h"((uchar2)(1, 2)))", "513"},
  }));
  CHECK(count(ptx_of(R"(asm volatile("// %0" :: )" + vector + ");"), ", " + bits + ";") == 1);
}

TEST_CASE("each element of a vector that inline PTX writes comes from its one register") {
  const auto ptx_with = [](const std::string& type, const std::string& constraint) {
    return ptx_of(type + " v = *(global " + type + R"(*)p; uint w;
      asm("not.b64 %1, %1; mov.b32 %0, 7;" : "=r"(w), ")" +
                  constraint + R"("(v));
      *(global )" +
                  type + "*)p = v; p[4] = w;");
  };
  const std::string constraint = GENERATE("=l", "+l");
  CHECK(ptx_with("uint2", constraint) == ptx_with("ulong", constraint));
}

TEST_CASE("a vector that is wider than its register is a build error") {
  CHECK(count(failure_of(job_of(R"(asm volatile("// %0" :: "l"((uint4)1));)")), "128 bits") == 1);
  CHECK(count(ptx_of(R"(ulong2 v = *(global ulong2*)p; asm("" : "+l"(v)); *p = v.y;)"), "st.") ==
        1);
}

TEST_CASE("inline PTX finds constant memory where Clutch keeps it") {
  const std::string code = ptx_of(R"(
    asm("ld.const.u32 %0, [%1];" : "=r"(p[0]) : "l"(c));
    asm("{ .reg .u64 a; cvta.const.u64 a, %1; ld.u32 %0, [a]; }" : "=r"(p[1]) : "l"(c));
    asm("{ .const .u32 own[2] = {1, 2}; ld.const.u32 %0, [own + 4]; }" : "=r"(p[2]));)");
  CHECK(count(code, ".const") == 0);
  CHECK(count(code, "ld.global.u32") == 2);
  CHECK(count(code, "cvta.global.u64 a") == 1);
}

TEST_CASE("statements of inline PTX that hand on the carry flag stay, in order") {
  const std::string code = ptx_of(R"(
    uint unused, high;
    asm("add.cc.u32 %0, %1, %1;" : "=r"(unused) : "r"(p[0]));
    asm("addc.u32 %0, 0, 0;" : "=r"(high));
    asm("add.cc.u32 %0, %1, %1;" : "=r"(unused) : "r"(p[1]));
    asm("addc.u32 %0, 0, 0;" : "=r"(p[2]));
    asm("sub.cc.u32 %0, %1, %1; subc.u32 %0, 0, 0;" : "=r"(unused) : "r"(p[1]));
    p[3] = high;)");
  CHECK(count(code, "add.cc") == 2);
  CHECK(count(code, "addc") == 2);
  CHECK(code.find("addc") < code.rfind("add.cc"));
  CHECK(count(code, "subc") == 0);
}

TEST_CASE("a narrow store in inline PTX goes through a move, however it is written") {
  const auto [store, guarded] = GENERATE(table<std::string, std::string>({
      {"st.global.u32 [%0], %1;", "st.global.b32 [%rd1], %bits1;"},
      {"st.global.f32 [%0],%1;", "st.global.b32 [%rd1], %bits1;"},
      {"{ .reg .pred q; setp.ne.u64 q, %0, 0; @!q st.s8 [%0+1], /* ; */ %1; }",
       "@!q st.b8 [%rd1+1], %bits1;"},
      {"{ .reg .f64 a, t<2>; add.f64 t1, %1, %1; st.v2.b16 [%0], {t1,\\n t1}; }",
       "st.v2.b16 [%rd1], {%bits1, %bits2};"},
      {"{ .reg .v2 .f64 v; mov.f64 v.x, %1; mov.f64 v.y, %1; st.v2.b32 [%0], v; }",
       "mov.b64 %bits2, v.y;"},
      {"{ .reg .b64 t; { .reg .b32 t; } mov.b64 t, %1; st.b32 [%0], t; }", "mov.b64 %bits1, t;"},
  }));
  const std::string code = ptx_of("asm volatile(\"" + store + R"(" :: "l"(p), "d"(x + x));)");
  INFO(code);
  CHECK(count(code, guarded) == 1);
}

TEST_CASE("a store of a whole register in inline PTX stays as it is") {
  CHECK(count(ptx_of(R"(asm volatile("st.f64 [%0], %1; // st.b8 [%0], %1;" :: "l"(p), "d"(x));)"),
              "%bits") == 0);
}

}  // namespace
}  // namespace clutch::test
