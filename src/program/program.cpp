#include "program/program.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/error.h"
#include "capture/recorder.h"
#include "program/ptx_binary.h"
#include "program/zeroing.h"

namespace clutch {
namespace {

using Status = CompileResult::Status;

bool is_executable(const Binary& binary) {
  return binary.contents.kind == ProgramBinary::Kind::executable;
}

bool runs_as_it_is(const Binary& binary, const Target& target) {
  const std::optional<Executable>& native = binary.contents.native;
  if (!native || native->target.processor != target.processor) return false;
  // Code for one driver may rely on how that driver assembles it. Code for none does not.
  return native->target.driver_version == 0 ||
         native->target.driver_version == target.driver_version;
}

bool same_signature(const KernelInfo& one, const KernelInfo& other) {
  return one.arguments_size == other.arguments_size &&
         std::ranges::equal(one.arguments, other.arguments, [](const auto& a, const auto& b) {
           return a.kind == b.kind && a.offset == b.offset && a.size == b.size &&
                  a.type_name == b.type_name && a.read == b.read &&
                  (a.kind != ArgumentInfo::Kind::image || a.written == b.written);
         });
}

/// Returns the objects and libraries that the programs hold for a device. Either every program must
/// hold one, or none may (see clLinkProgram).
std::vector<std::string> link_inputs(std::span<const Ref<Program>> programs, const Device& device) {
  std::vector<std::string> inputs;
  for (const Ref<Program>& program : programs) {
    if (std::ranges::count(program->devices(), &device) == 0) continue;
    const Program::Build build = program->build_on(device);
    require(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "an input program is still being compiled");
    if (build.binary && !is_executable(*build.binary)) inputs.push_back(build.binary->bytes);
  }
  require(inputs.empty() || inputs.size() == programs.size(), CL_INVALID_OPERATION,
          "only {} of the {} input programs hold an object or a library for {}", inputs.size(),
          programs.size(), device.properties().name);
  return inputs;
}

/// Runs one job for several devices. Devices with the same target and inputs share one compilation.
class SharedJob {
 public:
  SharedJob(CompileJob job, const Context& context)
      : job_(std::move(job)), added_options_(zeroing_options(context)) {}

  /// The job with the application's own options, and the inputs of the latest compile_for().
  const CompileJob& job() const { return job_; }

  Compilation compile_for(const Target& target, const std::vector<std::string>& inputs) {
    job_.target = target;
    job_.inputs = inputs;
    for (const Done& done : done_) {
      if (done.target == target && done.inputs == inputs) return done.compilation;
    }
    job_.options.insert(0, added_options_);
    Compilation compilation = compile(job_);
    job_.options.erase(0, added_options_.size());
    done_.push_back({target, inputs, std::move(compilation)});
    return done_.back().compilation;
  }

 private:
  struct Done {
    Target target;
    std::vector<std::string> inputs;
    Compilation compilation;
  };

  CompileJob job_;
  std::string added_options_;
  std::vector<Done> done_;
};

/// Loads an executable. If the driver rejects it, the build has failed and its log says why.
void load(Device& device, Program::Build& build) {
  try {
    if (is_executable(*build.binary)) {
      build.code = make_ref<DeviceCode>(device, build.binary, build.log);
    }
    build.status = CL_BUILD_SUCCESS;
  } catch (const Error& error) {
    build.binary = nullptr;
    if (!build.log.empty() && !build.log.ends_with('\n')) build.log += '\n';
    build.log += format("error: {}\n", error.what());
    if (error.code() != CL_BUILD_PROGRAM_FAILURE) throw Error(CL_OUT_OF_RESOURCES, error.what());
  }
}

}  // namespace

Program::Attachment::Attachment(Program& program) : program_(program) {
  const std::lock_guard lock(program.mutex_);
  ++program.attachments_;
}

Program::Attachment::~Attachment() {
  const std::lock_guard lock(program_->mutex_);
  --program_->attachments_;
}

Program::Program(Context& context, std::string source)
    : Object(object_kind),
      context_(context),
      devices_(context.devices().begin(), context.devices().end()),
      source_(std::move(source)),
      builds_(devices_.size()) {}

Program::Program(Context& context, SpirvModule spirv)
    : Program(context, {context.devices().begin(), context.devices().end()}, {}) {
  spirv_.emplace(std::move(spirv));
}

Program::Program(Context& context, std::vector<Device*> devices,
                 std::span<const std::shared_ptr<const Binary>> binaries)
    : Object(object_kind),
      context_(context),
      devices_(std::move(devices)),
      given_binaries_(binaries.begin(), binaries.end()),
      builds_(devices_.size()) {
  for (std::size_t i = 0; i < binaries.size(); ++i) builds_[i].binary = binaries[i];
}

Program::Program(Context& context, std::vector<Device*> devices)
    : Program(context, std::move(devices), {}) {}

void Program::specialize(std::uint32_t id, std::string_view value) {
  const std::lock_guard lock(mutex_);
  if (!spirv_) fail(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
  spirv_->specialize(id, value);
}

Program::Build Program::build_on(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return builds_[index_of(device)];
}

std::string Program::name_in_capture(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return builds_[index_of(device)].name_in_capture;
}

std::vector<Ref<DeviceCode>> Program::executables() const {
  const std::lock_guard lock(mutex_);
  std::vector<Ref<DeviceCode>> codes;
  for (const Build& build : builds_) {
    if (build.code) codes.push_back(build.code);
  }
  require(!codes.empty(), CL_INVALID_PROGRAM_EXECUTABLE,
          "the program has not been built into an executable for any device");
  return codes;
}

std::vector<std::string> Program::kernel_names() const {
  const std::vector<Ref<DeviceCode>> codes = executables();
  std::vector<std::string> names;
  for (auto code = codes.begin(); code != codes.end(); ++code) {
    for (const KernelInfo& kernel : (*code)->executable().kernels) {
      auto has_it = [&](const Ref<DeviceCode>& earlier) {
        return earlier->find(kernel.name).has_value();
      };
      if (std::none_of(codes.begin(), code, has_it)) names.push_back(kernel.name);
    }
  }
  return names;
}

bool Program::declares_alike(std::string_view kernel_name) const {
  const KernelInfo* previous = nullptr;
  for (const Ref<DeviceCode>& code : executables()) {
    const std::optional<std::size_t> index = code->find(kernel_name);
    if (!index) return false;
    const KernelInfo& kernel = code->executable().kernels[*index];
    if (previous && !same_signature(*previous, kernel)) return false;
    previous = &kernel;
  }
  return true;
}

void Program::build(const Request& request) {
  CompileJob job;
  std::vector<Step> steps;
  if (source_ || spirv_) {
    job = job_from_source(CompileJob::Action::build, request);
    steps = steps_from_source(request);
  } else {
    require(!given_binaries_.empty(), CL_INVALID_OPERATION, "a linked program cannot be built");
    // A binary carries the options that it was compiled with.
    job.action = CompileJob::Action::link;
    for (Device* device : request.devices) steps.push_back(step_from_binary(*device));
  }
  run(request, std::move(job), steps, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
}

void Program::compile(const Request& request, std::vector<EmbeddedHeader> headers) {
  CompileJob job = job_from_source(CompileJob::Action::compile, request);
  job.headers = std::move(headers);
  run(request, std::move(job), steps_from_source(request), CL_INVALID_COMPILER_OPTIONS,
      CL_COMPILE_PROGRAM_FAILURE);
}

void Program::link(const Request& request, std::span<const Ref<Program>> inputs) {
  std::vector<Step> steps;
  for (Device* device : request.devices) {
    Step step{.device = device, .inputs = link_inputs(inputs, *device)};
    if (!step.inputs.empty()) steps.push_back(std::move(step));
  }
  require(!steps.empty(), CL_INVALID_OPERATION,
          "no input program holds a compiled object or a library");
  run(request, {.action = CompileJob::Action::link, .options = request.options}, steps,
      CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE);
}

CompileJob Program::job_from_source(CompileJob::Action action, const Request& request) const {
  if (source_) return {.action = action, .options = request.options, .source = *source_};
  const std::lock_guard lock(mutex_);
  if (!spirv_) fail(CL_INVALID_OPERATION, "the program has no source to compile");
  return {.action = action,
          .options = request.options,
          .source = spirv_->specialized(),
          .is_spirv = true};
}

std::vector<Program::Step> Program::steps_from_source(const Request& request) {
  std::vector<Step> steps;
  steps.reserve(request.devices.size());
  for (Device* device : request.devices) steps.push_back({device});
  return steps;
}

Program::Step Program::step_from_binary(Device& device) const {
  const std::shared_ptr<const Binary>& given = given_binaries_[index_of(device)];
  const bool is_enough = zeroes_enough(given->contents, *context_);
  if (is_enough && runs_as_it_is(*given, device.properties().target))
    return {.device = &device, .ready = given};
  require(is_enough || !is_ptx(given->bytes), CL_INVALID_BINARY,
          "the context asks for initialized memory, which Clutch cannot add to PTX");
  return {.device = &device, .inputs = {given->bytes}};
}

void Program::run(const Request& request, CompileJob job, std::span<const Step> steps,
                  cl_int bad_options_code, cl_int failure_code) {
  // The callback may release the application's last reference.
  const Ref<Program> self(*this);
  SharedJob shared(std::move(job), *context_);
  std::exception_ptr first_failure;
  begin(steps);
  for (const Step& step : steps) {
    Build build{.status = CL_BUILD_ERROR};
    try {
      build.options = request.options;
      Compilation compiled =
          step.ready ? Compilation{.status = Status::success, .binary = step.ready}
                     : shared.compile_for(step.device->properties().target, step.inputs);
      build.log = std::move(compiled.log);
      build.name_in_capture = save_in_capture(*step.device, shared.job(), compiled);
      build.binary = std::move(compiled.binary);
      if (build.binary) load(*step.device, build);
      require(build.status == CL_BUILD_SUCCESS,
              compiled.status == Status::invalid_options ? bad_options_code : failure_code,
              "for {}:\n{}", step.device->properties().name, build.log);
    } catch (...) {
      if (!first_failure) first_failure = std::current_exception();
    }
    finish(*step.device, std::move(build));
  }
  if (request.on_end) request.on_end();
  if (first_failure) std::rethrow_exception(first_failure);
}

std::string Program::save_in_capture(const Device& device, const CompileJob& job,
                                     const Compilation& compiled) const {
  capture::Recorder* recorder = capture::Recorder::instance();
  if (!recorder || !compiled.binary) return {};
  return given_binaries_.empty()
             ? recorder->save_build(job, compiled.included_files, compiled.binary->bytes)
             : recorder->save_binary(given_binaries_[index_of(device)]->bytes);
}

void Program::begin(std::span<const Step> steps) {
  // Unloading a module is slow, so the old code is destroyed after the lock is released.
  std::vector<Ref<DeviceCode>> old_code;
  old_code.reserve(steps.size());
  const std::lock_guard lock(mutex_);
  require(attachments_ == 0, CL_INVALID_OPERATION, "the program still has {} kernels",
          attachments_);
  for (const Step& step : steps) {
    require(builds_[index_of(*step.device)].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "an earlier build for {} has not ended", step.device->properties().name);
  }
  for (const Step& step : steps) {
    Build& build = builds_[index_of(*step.device)];
    build.status = CL_BUILD_IN_PROGRESS;
    old_code.push_back(std::exchange(build.code, nullptr));
  }
}

void Program::finish(const Device& device, Build build) noexcept {
  const std::size_t index = index_of(device);
  if (!build.binary && !given_binaries_.empty()) build.binary = given_binaries_[index];
  const std::lock_guard lock(mutex_);
  builds_[index] = std::move(build);
}

std::size_t Program::index_of(const Device& device) const {
  return std::ranges::find(devices_, &device) - devices_.begin();
}

std::shared_ptr<const Binary> open_binary(std::string bytes, const Device& device) {
  if (is_ptx(bytes)) {
    ProgramBinary meaning = adopt_ptx(bytes, device.properties().target);
    return std::make_shared<const Binary>(std::move(bytes), std::move(meaning));
  }
  auto binary = std::make_shared<const Binary>(std::move(bytes), Origin::stored);
  const Target& made_for = binary->contents.target;
  require(made_for.family == device.properties().target.family, CL_INVALID_BINARY,
          "the binary was made for {}, which is not of the family of {}", made_for.processor,
          device.properties().name);
  require_processor(binary->contents, device.properties().target);
  return binary;
}

}  // namespace clutch
