#include "program/printf_format.h"

#include <bit>
#include <cstdint>
#include <vector>

#include "support/catch.h"

namespace clutch {
namespace {

using Kind = PrintfArgument::Kind;
using Words = std::vector<std::uint64_t>;

constexpr PrintfArgument an_int{Kind::integer, 4};

std::string printed(const PrintfCall& call, const Words& records) {
  const std::string strings[] = {"text"};
  return format_printf_records(std::as_bytes(std::span(records)), {&call, 1}, strings);
}

TEST_CASE("A length modifier narrows an integer, and a narrow argument is extended") {
  CHECK(printed({"%hhd %hu %ld %lx", {an_int, an_int, an_int, an_int}},
                {1, 0x1FF, 0x12345, 0xFFFF'FFFE, 0xFFFF'FFFE}) == "-1 9029 -2 fffffffe");
}

TEST_CASE("Halves and hexadecimal floats are printed") {
  CHECK(printed({"%v3hg %a", {{Kind::floating, 2, 3}, {Kind::floating, 8}}},
                {1, 0x7C00'C000'3C00, std::bit_cast<std::uint64_t>(0.5)}) == "1,-2,inf 0x1p-1");
}

TEST_CASE("A conversion that makes no sense is printed as it was written") {
  const std::string format = GENERATE("%n", "%s", "%f", "%99999999d", "%hhhd", "%*d", "%", "%-5");
  CHECK(printed({format, {an_int}}, {1, 7}) == format);
  CHECK(printed({"%d %d", {an_int}}, {1, 7}) == "7 %d");
  CHECK(printed({"%s %s", {{Kind::string, 8}, {Kind::string, 8}}}, {1, 0, 1}) == "text %s");
}

TEST_CASE("A copied string follows the arguments, and must lie within the records") {
  const PrintfCall call{"%s %d;", {{Kind::copied_string, sizeof(PrintfCopy)}, an_int}};
  CHECK(printed(call, {1, 0x100, 2, 5, 0x6968, 1, 0x100, 0, 6}) == "hi 5; 6;");
  CHECK(printed(call, {1, 0x100, 9, 5, 0x6968}).empty());
  CHECK(printed(call, {1, 0x100, UINT64_MAX, 5, 0x6968}).empty());
}

TEST_CASE("Printing stops at a record that is cut off or damaged") {
  const PrintfCall call{"%d;", {an_int}};
  CHECK(printed(call, {1, 5, 1}) == "5;");
  CHECK(printed(call, {1, 5, 0, 1, 6}) == "5;");
  CHECK(printed(call, {1, 5, 2, 6}) == "5;");
}

}  // namespace
}  // namespace clutch
