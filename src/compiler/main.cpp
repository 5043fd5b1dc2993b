// clutch-cc: the library's compiler, and a tool for compiling kernels by hand.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "abi/spirv.h"
#include "base/align.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "compiler/compile.h"

namespace clutch {
namespace {

struct Request {
  bool job = false;
  std::vector<std::string> inputs;
  std::string output;
  std::string processor = "cpu";
  std::uint32_t driver_version = 0;
  std::string options;
  bool native = false;
  bool compile_only = false;
  bool link = false;
  bool general = false;
  std::string kernel;
  std::vector<std::string> integers;
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint32_t> local_size;
  LaunchFacts facts;
};

std::string read_all(std::istream& stream) {
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return std::move(bytes).str();
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open() && !std::filesystem::is_directory(path), CL_INVALID_VALUE,
          "cannot read {}", path);
  return read_all(file);
}

void write_all(std::ostream&& stream, const std::string& bytes, const std::string& name) {
  require((stream << bytes).flush().good(), CL_INVALID_VALUE, "cannot write {}", name);
}

TargetFamily family_of(const std::string& processor) {
  if (processor.starts_with("sm_")) return TargetFamily::nvptx;
  if (processor.starts_with("gfx")) return TargetFamily::amdgcn;
  require(processor == "cpu", CL_INVALID_VALUE,
          "unknown target '{}': name cpu, or a GPU such as sm_90 or gfx942", processor);
  return TargetFamily::cpu;
}

CompileJob make_job(const Request& request) {
  CompileJob job{
      .target = {family_of(request.processor), request.processor, request.driver_version},
      .variant = request.general ? Variant::general : Variant::fast,
      .options = request.options};
  if (request.link) {
    job.action = CompileJob::Action::link;
    for (const std::string& path : request.inputs) job.inputs.push_back(read_file(path));
    return job;
  }
  require(request.inputs.size() == 1, CL_INVALID_VALUE, "name one source file, or use --link");
  job.action = request.compile_only ? CompileJob::Action::compile : CompileJob::Action::build;
  job.source_name = request.inputs.front();
  job.source = read_file(job.source_name);
  job.is_spirv = job.source.starts_with(spirv_magic);
  const auto directory = std::filesystem::absolute(job.source_name).parent_path();
  job.options = format("-I \"{}\" {}", directory.string(), job.options);
  return job;
}

/// `setting` is an argument's name or index, `=` and a number.
LaunchFacts::Integer integer_fact(const std::string& setting, const KernelInfo& kernel) {
  const std::size_t sign = setting.find('=');
  const std::string name = setting.substr(0, sign);
  std::size_t index = 0;
  if (!CLI::detail::lexical_cast(name, index)) {
    index =
        std::ranges::find(kernel.arguments, name, &ArgumentInfo::name) - kernel.arguments.begin();
  }
  std::int64_t number = 0;
  require(sign != std::string::npos && index < kernel.arguments.size() &&
              CLI::detail::lexical_cast(setting.substr(sign + 1), number),
          CL_INVALID_VALUE, "--integer takes NAME=NUMBER for an argument of '{}', not '{}'",
          kernel.name, setting);
  return {static_cast<std::uint32_t>(index), static_cast<std::uint64_t>(number)};
}

CompileJob specializing_job(const Request& request, const std::string& binary) {
  const auto native = decode_program_binary(binary, Origin::compiler).native;
  if (!native) fail(CL_INVALID_VALUE, "only an executable's kernel can be specialized");
  const auto kernel = std::ranges::find(native->kernels, request.kernel, &KernelInfo::name);
  require(kernel != native->kernels.end(), CL_INVALID_VALUE, "there is no kernel '{}'",
          request.kernel);
  LaunchFacts facts = request.facts;
  for (const std::string& setting : request.integers) {
    facts.integers.push_back(integer_fact(setting, *kernel));
  }
  const auto set_axes = [](auto& axes, const auto& given) {
    require(given.size() <= axes.size(), CL_INVALID_VALUE, "a size has at most three numbers");
    if (!given.empty()) axes.fill(1);
    std::ranges::copy(given, axes.begin());
  };
  set_axes(facts.global_size, request.global_size);
  set_axes(facts.local_size, request.local_size);
  return {.action = CompileJob::Action::specialize,
          .target = native->target,
          .inputs = {binary},
          .specialization = {.kernel = request.kernel, .facts = facts}};
}

int run_by_hand(const Request& request) {
  require(!request.output.empty(), CL_INVALID_VALUE, "name the output with -o; see --help");
  CompileResult result = compile(make_job(request));
  if (!request.kernel.empty() && result.status == CompileResult::Status::success) {
    std::cerr << result.log;
    result = compile(specializing_job(request, result.binary));
  }
  std::cerr << result.log;
  if (result.status != CompileResult::Status::success) return EXIT_FAILURE;

  std::string bytes = result.binary;
  if (request.native) {
    const auto native = decode_program_binary(bytes, Origin::compiler).native;
    if (!native) fail(CL_INVALID_VALUE, "only an executable has native code");
    bytes = native->code;
  }
  if (request.output == "-") {
    write_all(std::move(std::cout), bytes, "the output");
  } else {
    write_all(std::ofstream(request.output, std::ios::binary), bytes, request.output);
  }
  return EXIT_SUCCESS;
}

/// A program that would take more fails its build, and leaves the machine usable.
void limit_memory() {
  constexpr rlim_t most = rlim_t{16} << 30;
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = std::min(data.rlim_cur, most);
  setrlimit(RLIMIT_DATA, &data);
  // The library's log says why it ended, and a core of this size would help nobody.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::set_new_handler([] {
    std::fputs("out of memory: a build may take up to 16 GiB\n", stderr);
    std::_Exit(EXIT_FAILURE);
  });
}

/// A small build would spend much of its time in the page faults of its heap. So the heap grows in
/// large steps, never shrinks, and starts in huge pages.
void prepare_heap() {
  constexpr int step = 32 * mebibyte;
  mallopt(M_MMAP_THRESHOLD, step);
  mallopt(M_TOP_PAD, step);
  mallopt(M_TRIM_THRESHOLD, -1);
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  const std::uintptr_t first_huge = align_up(end + mebibyte, 2 * mebibyte);
  // This block grows the heap, and takes the small pages before the first huge one.
  [[maybe_unused]] static void* const volatile filler =
      std::malloc(mallinfo2().keepcost + (first_huge - end));
  madvise(reinterpret_cast<void*>(first_huge), step, MADV_HUGEPAGE);
}

int run_job() {
  // Only the application enforces the time limit.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  limit_memory();
  const CompileResult result = compile(decode_compile_job(read_all(std::cin)));
  Descriptor(result_descriptor).write(encode(result));
  return EXIT_SUCCESS;
}

void add_fact_options(CLI::App& app, Request& request) {
  auto* kernel = app.add_option("--kernel", request.kernel,
                                "Specialize this kernel alone, for the facts that follow");
  const auto add = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)
        ->needs(kernel)
        ->delimiter(',')
        ->allow_extra_args(false);
  };
  add("--integer", request.integers, "Integer arguments by name or index, as n=1024,3=4");
  add("--regions", request.facts.regions,
      "A number for each argument. Buffers with different ones do not overlap");
  add("--global-size", request.global_size, "The range, as 1024,1024");
  add("--local-size", request.local_size, "The size of a group, as 32,8");
  add("--max-group-size", request.facts.max_group_size, "The most work-items in a group");
  add("--resident-groups", request.facts.resident_groups,
      "How many groups a compute unit needs room for");
  app.add_flag("--unroll-more", request.facts.unrolls_more, "Unroll loops further")->needs(kernel);
  app.add_flag("--load-early", request.facts.loads_early, "Start loads ahead of stores and tests")
      ->needs(kernel);
  add("--interleave", request.facts.interleaving.groups, "Run this many groups in each one");
  add("--interleave-axis", request.facts.interleaving.axis, "The axis of those groups, from 0");
}

int run(int count, char** words) {
  Request request;
  CLI::App app("Compiles OpenCL C or SPIR-V to a Clutch program binary.", "clutch-cc");
  app.add_option("inputs", request.inputs, "A source file, or with --link program binaries");
  app.add_option("-o,--output", request.output, "The file to write, or - for standard output");
  app.add_option("--target", request.processor, "cpu (the default), sm_90, gfx942, ...");
  app.add_option("--options", request.options, "OpenCL build options, as one argument");
  app.add_option("--driver-version", request.driver_version,
                 "The CUDA version that picks the PTX version, such as 12040");
  app.add_flag("--native", request.native, "Write the bare PTX, code object or shared object");
  app.add_flag("--general", request.general, "Allow offsets, partial groups and any range");
  auto* link = app.add_flag("--link", request.link, "Link binaries, as clLinkProgram does");
  app.add_flag("-c,--compile", request.compile_only, "Make an object, as clCompileProgram does")
      ->excludes(link);
  add_fact_options(app, request);
  app.add_flag("--job", request.job, "Serve the library, from standard input to descriptor 3");
  app.set_version_flag("--version", format("clutch-cc {} ({})", CLUTCH_VERSION, build_id()));
  CLI11_PARSE(app, count, words);
  return request.job ? run_job() : run_by_hand(request);
}

}  // namespace
}  // namespace clutch

int main(int count, char** words) {
  std::ios::sync_with_stdio(false);
  try {
    clutch::prepare_heap();
    const int status = clutch::run(count, words);
    // The application is waiting, and gains nothing from LLVM's static destructors.
    std::cout.flush();
    std::_Exit(status);
  } catch (const std::exception& error) {
    std::cerr << "clutch-cc: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
