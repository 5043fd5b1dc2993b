#include <cmath>
#include <limits>

#include "support/fixture.h"

namespace clutch::test {
namespace {

struct MathFunction {
  const char* call;
  long double (*reference)(long double);
  /// The specification's bounds, in ulp.
  double float_error;
  double double_error;
};

const MathFunction functions[] = {
    {"sin(x)", sinl, 4, 4},
    {"exp(x)", expl, 3, 3},
    {"log(x)", logl, 3, 3},
    {"sqrt(x)", sqrtl, 3, 0.501},
    {"pow(x, x)", [](long double x) { return powl(x, x); }, 16, 16},
    {"3 / x", [](long double x) { return 3 / x; }, 2.5, 0.501},
};

template <class T>
long double ulp_error(T value, long double exact) {
  return std::abs(
      std::ldexp(value - exact, std::numeric_limits<T>::digits - 1 - std::ilogb(exact)));
}

TEMPLATE_TEST_CASE("Math functions keep to the specification's accuracy", "", float, double) {
  constexpr bool is_float = sizeof(TestType) == sizeof(float);
  const Fixture cl;
  std::vector<TestType> inputs(1000);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = 0.013 + 0.0191 * static_cast<int>(i);
  std::string source =
      "kernel void k(global const T* in, global T* out) {"
      "  const T x = in[get_global_id(0)]; out += get_global_id(0);";
  for (const MathFunction& function : functions) {
    source.append("*out = ").append(function.call).append("; out += get_global_size(0);");
  }
  const Buffer out = cl.make_buffer(std::size(functions) * inputs.size() * sizeof(TestType));
  cl.run(cl.build_kernel(source + "}", is_float ? "-DT=float" : "-DT=double"), {{inputs.size()}},
         cl.upload(inputs), out);

  const std::vector<TestType> results = cl.read<TestType>(out);
  auto result = results.begin();
  for (const MathFunction& function : functions) {
    const double bound = is_float ? function.float_error : function.double_error;
    int misses = 0;
    for (const TestType x : inputs) {
      if (!(ulp_error(*result++, function.reference(x)) <= bound)) ++misses;
    }
    CAPTURE(function.call);
    CHECK(misses == 0);
  }
}

}  // namespace
}  // namespace clutch::test
