#include "abi/compile_job.h"
#include "base/error.h"
#include "compiler/options.h"
#include "program/printf_format.h"
#include "program/ptx_binary.h"
#include "support/fuzzing.h"
#include "support/ptx_samples.h"

namespace clutch::test {
namespace {

using namespace std::string_literals;

/// The code of the Error that `work` throws, or CL_SUCCESS.
template <class Work>
cl_int code_of(Work work) {
  try {
    work();
    return CL_SUCCESS;
  } catch (const Error& error) {
    return error.code();
  }
}

TEST_CASE("A changed binary is refused, or with a new checksum is read safely", "[fuzz]") {
  const Executable native{.build_id = std::string(build_id()),
                          .code = "code",
                          .kernels = {{.name = "k", .arguments = {{}, {.name = "x"}}}},
                          .printf_calls = {{"%d", {{}}}}};
  const std::string sound =
      encode(ProgramBinary{.bitcode = "BC", .options = {"-g"}, .native = native});
  constexpr std::size_t checksum_at = 8;
  const std::string payload = sound.substr(checksum_at + content_hash("").size());
  // CBOR's marks of long and open-ended strings, lists and maps, and of odd numbers.
  const std::vector words{"\x5B\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFF"s,
                          "\x9B\x00\x00\x7F\xFF\xFF\xFF\xFF\xFF"s,
                          "\x9F"s,
                          "\xBF"s,
                          "\xFF"s,
                          "\xF6"s,
                          "\x20"s,
                          "\x1A\xFF\xFF\xFF\xFF"s};
  fuzz(3000, [&](Random& random) {
    const std::string changed = mutated(random, sound, words);
    REQUIRE(code_of([&] { decode_program_binary(changed); }) ==
            (changed.substr(0, changed.find_last_not_of('\0') + 1) == sound ? CL_SUCCESS
                                                                            : CL_INVALID_BINARY));
    const std::string body = mutated(random, payload, words);
    const std::string sealed = sound.substr(0, checksum_at) + content_hash(body) + body;
    const cl_int code = code_of([&] { decode_program_binary(sealed); });
    REQUIRE((code == CL_SUCCESS || code == CL_INVALID_BINARY));
  });
}

TEST_CASE("Changed PTX is refused, or has arguments that lie within their block", "[fuzz]") {
  const std::vector<std::string> words{
      " .entry ",   " .func ", " .param ", " .shared ", " .align ",   " .ptr ", " .global ",
      " .reqntid ", "%envreg", "(",        ")",         "{",          "}",      "[",
      ";",          ",",       "/*",       "\"",        "99999999999"};
  fuzz(2000, [&](Random& random) {
    const std::string text = mutated(random, sample_opencl_ptx, words);
    Executable code;
    const cl_int result = code_of(
        [&] { code = adopt_ptx(text, {TargetFamily::nvptx, "sm_90"}).native.value_or(code); });
    REQUIRE((result == CL_SUCCESS || result == CL_INVALID_BINARY));
    for (const KernelInfo& kernel : code.kernels) {
      for (const ArgumentInfo& argument : kernel.arguments) {
        REQUIRE(argument.offset + argument.size <= kernel.arguments_size);
      }
    }
  });
}

TEST_CASE("Any options are refused as such, or keep words that can be read again", "[fuzz]") {
  const std::vector<std::string> words{" ",
                                       "\"",
                                       "\\",
                                       "\r\n",
                                       "\xEF\xBB\xBF",
                                       "=",
                                       " -D",
                                       " -I",
                                       " -g ",
                                       "'",
                                       " -cl-std=CL",
                                       "3.0",
                                       "99999999999999999999",
                                       " -cl-nv-maxrregcount=",
                                       " -cl-nv-opt-level ",
                                       " -cl-opt-disable"};
  fuzz(5000, [&](Random& random) {
    const std::string text =
        mutated(random, R"(-D A=1 -I "a b" -cl-nv-maxrregcount=64 -cl-std=CL1.2 -w)", words);
    CAPTURE(text);
    Options options;
    const cl_int code = code_of([&] { options = parse_options(split_options(text)); });
    REQUIRE((code == CL_SUCCESS || code == CL_INVALID_BUILD_OPTIONS));
    const Options stored = parse_options(options.native);
    REQUIRE(stored.max_registers == options.max_registers);
    REQUIRE(stored.optimization_level == options.optimization_level);
  });
}

TEST_CASE("Any printf format and records give text of a bounded size", "[fuzz]") {
  const std::vector<std::string> words{"%", "v2", "v3", "v16",       "hh", "hl", "l", "*", ".",
                                       "#", "-",  "0",  "999999999", "s",  "n",  "p", "a", "c"};
  fuzz(5000, [&](Random& random) {
    PrintfCall call{mutated(random, "%5d %s %v4hlf %.2e %%\n", words)};
    for (std::uint64_t count = random() % 6; count > 0; --count) {
      call.arguments.push_back({static_cast<PrintfArgument::Kind>(random() % 6), 1U << random() % 5,
                                any_of(random, std::array{1U, 1U, 2U, 3U, 4U, 16U})});
    }
    std::vector<std::uint64_t> records(1 + random() % 40, 1);
    for (std::uint64_t& word : std::span(records).subspan(1))
      word = random() % 2 ? random() % 3 : random();
    const auto bytes = std::as_bytes(std::span(records));
    const std::array strings{"text"s};
    CAPTURE(call.format);
    const std::string text =
        format_printf_records(bytes.first(bytes.size() - random() % 8), {&call, 1}, strings);
    REQUIRE(text.size() < 64 << 20);
  });
}

}  // namespace
}  // namespace clutch::test
