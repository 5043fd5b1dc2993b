#include <numeric>

#include "support/fixture.h"

namespace clutch::test {
namespace {

/// Runs each body as a kernel of its own, on words that count up from 0. Each must leave 42 in the
/// first.
void check_bodies(const Fixture& fixture, const std::vector<std::string>& bodies,
                  std::size_t group_size = 1, const std::string& helpers = "") {
  std::string source = helpers;
  for (std::size_t index = 0; index < bodies.size(); ++index) {
    source += "kernel void k" + std::to_string(index) +
              "(global int* w) { const int lane = get_local_id(0);" + bodies[index] + "}\n";
  }
  const Program program = fixture.build(source);
  std::vector<cl_int> counting(128);
  std::iota(counting.begin(), counting.end(), 0);
  for (std::size_t index = 0; index < bodies.size(); ++index) {
    CAPTURE(bodies[index]);
    const Buffer words = fixture.upload(counting);
    const Kernel kernel(create(clCreateKernel, program, ("k" + std::to_string(index)).c_str()));
    fixture.run(kernel, {{group_size}, {group_size}}, words);
    CHECK(fixture.read<cl_int>(words)[0] == 42);
  }
}

TEST_CASE_METHOD(Fixture, "A variable that was never set starts at zero, and deletes no code") {
  check_bodies(
      *this,
      {"long total; for (int i = 0; i < w[21]; i++) total += w[2]; *w = total;",
       "double2 d; d.x += w[40]; *w = d.x + d.y + 2;", "bool seen; if (seen) w[1] = 7; *w = 42;",
       "int choice; switch (choice) { case 3: w[1] = 0; } *w = 42;",
       "int index; *w = w[index + 42];",
       "struct { int n; float f; } s; s.n += w[40]; s.f += w[2]; *w = s.n + s.f;",
       ("int bins[3]; for (int i = 0; i < 3; i++) bins[i] += w[14];"
        "*w = bins[0] + bins[1] + bins[2];"),
       "int flags[4]; if (flags[w[2]] == 9) w[1] = 0; *w = 42;",
       "global int* later; if (w[1] == 5) later = w; *w = 42; if (w[1] == 5) *later = 0;",
       "local int failed; barrier(CLK_LOCAL_MEM_FENCE); if (failed) w[1] = 0; *w = 42;",
       "int3 v = vload3(1, w); if (v.hi.y > 0) w[1] = 0; *w = 42 + as_int4(v).w;",
       "if (forgets(w) == 3) w[2] = 0;"},
      1, "int forgets(global int* w) { *w = 42; }");
}

TEST_CASE_METHOD(Fixture, "A variable that a loop declares keeps its value between turns") {
  const auto loop = [](const std::string& body) {
    return "for (int i = 0; i < w[7]; i++) {" + body + "}";
  };
  check_bodies(*this,
               {loop("int last; if (i > 0) *w += 2 * last; last = i + 1;"),
                loop("int sum; if (i == 0) sum = 0; sum += w[6]; *w = sum;"),
                loop("int sum; if (i == 0) sum = 0; add(&sum, w[6]); *w = sum;"),
                loop("float4 v; if (i == 0) v = 0; v.z += w[6]; *w = v.z;"),
                loop("struct { int n, m; } s; if (i == 0) s.m = 0; s.m += w[6]; *w = s.m;"),
                loop("int a[4]; if (i == 0) a[w[3]] = 0; a[w[3]] += w[6]; *w = a[3];"),
                loop("int seen[200]; seen[i] = w[42 + i]; *w = seen[w[1] - 1];"),
                ("int i = 0; again: { int sum; sum = i ? sum + w[6] : 6; *w = sum; }"
                 "if (++i < w[7]) goto again;"),
                // Each call of a function still starts afresh.
                loop("*w += fresh(w[6]);")},
               1,
               "void add(int* to, int n) { *to += n; } int fresh(int n) { int x; return x += n; }");
}

TEST_CASE_METHOD(Fixture, "A read past an array, whose value is not used, deletes no code") {
  const std::string arrays = "int a[3] = {w[13], w[14], w[15]}, sum = 0;";
  check_bodies(
      *this,
      {arrays + "for (int i = 0; i <= 3; i++) { int v = a[i]; if (i < 3) sum += v; } *w = sum;",
       arrays + "for (int i = -1; i < 3; i++) { int v = a[i]; sum += i < 0 ? 0 : v; } *w = sum;",
       arrays + "for (int i = 0; i < 4; i++) sum += a[i] * (i < 3); *w = sum;",
       arrays + "for (int i = 0; i < 4; i++) if (a[i] > 0 && i < 3) sum += a[i]; *w = sum;",
       arrays + "int i = 0; while (a[i] != 0 && i < 3) sum += a[i++]; *w = sum;",
       ("int sum = 0; for (int i = 0; i < 4; i++) if (table[i] > w[1] && i < 3) sum += table[i];"
        "*w = sum;"),
       ("int3 v = (int3)(w[13], w[14], w[15]); int sum = 0;"
        "for (int i = 0; i < 4; i++) if (v[i] > 0 && i < 3) sum += v[i]; *w = sum;")},
      1, "constant int table[3] = {13, 14, 15};");
}

TEST_CASE_METHOD(Fixture, "An unused read past a small local argument does no harm") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* out, volatile local int* few) {
      const int i = get_local_id(0);
      if (i < 3) few[i] = 10 + i;
      barrier(CLK_LOCAL_MEM_FENCE);
      const int next = few[i + 1];
      if (i < 2) out[i] = next;
    })");
  const Buffer out = make_buffer(2 * sizeof(cl_int));
  run(kernel, {{192}, {192}}, out, Local{3 * sizeof(cl_int)});
  CHECK(read<cl_int>(out) == std::vector<cl_int>{11, 12});
}

TEST_CASE_METHOD(Fixture, "A number outside an integer's range converts as on a GPU") {
  check_bodies(*this,
               {"*w = 42 + (uint)(w[5] * -1.5f);", "*w = (int)(w[5] * 1e20f) - INT_MAX + 42;"});
}

TEST_CASE_METHOD(Fixture, "A warp's lanes exchange through local memory with no barrier",
                 "[hardware]") {
  // Only NVIDIA's own compiler taught programs to rely on it.
  if (device_info<cl_uint>(CL_DEVICE_VENDOR_ID) != 0x10DE) return;
  check_bodies(
      *this,
      {("local int s[48]; s[lane] = 1; s[32 + lane / 2] = 0;"
        "for (int step = 16; step > 0; step /= 2) s[lane] += s[lane + step];"
        "if (lane == 0) *w = s[0] + 10;"),
       ("local float s[64]; s[lane] = 0; s[lane + 32] = w[1];"
        "for (int step = 1; step < w[32]; step *= 2) s[lane + 32] += s[lane + 32 - step];"
        "if (lane == 31) *w = s[63] + 10;"),
       "local int s[32]; s[lane] = w[lane + 11]; int v = s[lane ^ 31]; if (lane == 0) *w = v;",
       "local int s; if (lane == 5) s = w[42]; int v = s; if (lane == 20) *w = v;",
       "local int s[48]; s[lane] = 1; fold(s, lane); if (lane == 0) *w = s[0] + 38;"},
      32, "void fold(local int* s, int i) { s[i] += s[i + 2]; s[i] += s[i + 1]; }");
}

}  // namespace
}  // namespace clutch::test
