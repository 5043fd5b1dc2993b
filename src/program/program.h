#pragma once

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/object.h"
#include "device/context.h"
#include "program/compile.h"
#include "program/device_code.h"
#include "program/spirv_module.h"

namespace clutch {

/// A program: its source, SPIR-V or binaries, and the result of building it for each device. Any
/// thread may use it. No lock is held while the compiler runs, so queries are answered during a
/// build.
class Program : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::program;

  /// One device's latest build, compile or link.
  struct Build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::shared_ptr<const Binary> binary;
    /// Set when there is an executable.
    Ref<DeviceCode> code;
    /// Empty unless a capture has saved the build.
    std::string name_in_capture;
  };

  /// What building, compiling and linking have in common.
  struct Request {
    /// Some of devices(), without duplicates.
    std::vector<Device*> devices;
    std::string options;
    /// The application's callback, if any. It is called when work that has begun ends, whether in
    /// success or failure.
    std::function<void()> on_end;
  };

  /// A kernel's hold on its program. The program cannot be built again while it has kernels (see
  /// clBuildProgram).
  class Attachment {
   public:
    explicit Attachment(Program& program);
    Attachment(const Attachment& other) : Attachment(*other.program_) {}
    Attachment& operator=(const Attachment&) = delete;
    ~Attachment();

    Program& program() const { return *program_; }

   private:
    Ref<Program> program_;
  };

  Program(Context& context, std::string source);
  Program(Context& context, SpirvModule spirv);
  /// Creates a program from one binary for each device, as read by open_binary().
  Program(Context& context, std::vector<Device*> devices,
          std::span<const std::shared_ptr<const Binary>> binaries);
  /// Creates an empty program, for link() to fill.
  Program(Context& context, std::vector<Device*> devices);

  Context& context() const { return *context_; }
  std::span<Device* const> devices() const { return devices_; }
  const std::optional<std::string>& source() const { return source_; }
  /// Empty unless the program was made from SPIR-V.
  std::string_view il() const { return spirv_ ? spirv_->bytes() : std::string_view(); }
  /// Sets a specialization constant for later builds. Throws clSetProgramSpecializationConstant's
  /// errors.
  void specialize(std::uint32_t id, std::string_view value);
  Build build_on(const Device& device) const;
  std::string name_in_capture(const Device& device) const;
  /// Returns the executable of each device that has one. Throws CL_INVALID_PROGRAM_EXECUTABLE if
  /// none has.
  std::vector<Ref<DeviceCode>> executables() const;
  /// The names of the kernels that are in any of the executables.
  std::vector<std::string> kernel_names() const;
  /// Whether every executable has this kernel, with the same arguments.
  bool declares_alike(std::string_view kernel_name) const;

  /// These three return when the work is done, and throw their API call's errors.
  void build(const Request& request);
  void compile(const Request& request, std::vector<EmbeddedHeader> headers);
  void link(const Request& request, std::span<const Ref<Program>> inputs);

 private:
  /// The work for one device: a job for the compiler, or a binary that needs none.
  struct Step {
    Device* device;
    std::vector<std::string> inputs = {};
    std::shared_ptr<const Binary> ready = nullptr;
  };

  CompileJob job_from_source(CompileJob::Action action, const Request& request) const;
  static std::vector<Step> steps_from_source(const Request& request);
  Step step_from_binary(Device& device) const;
  void run(const Request& request, CompileJob job, std::span<const Step> steps,
           cl_int bad_options_code, cl_int failure_code);
  std::string save_in_capture(const Device& device, const CompileJob& job,
                              const Compilation& compiled) const;
  void begin(std::span<const Step> steps);
  void finish(const Device& device, Build build) noexcept;
  std::size_t index_of(const Device& device) const;

  Ref<Context> context_;
  const std::vector<Device*> devices_;
  const std::optional<std::string> source_;
  /// The binary that the application gave for each device. Empty unless the program was made from
  /// binaries.
  const std::vector<std::shared_ptr<const Binary>> given_binaries_;

  mutable std::mutex mutex_;
  std::optional<SpirvModule> spirv_;
  /// In the order of the devices.
  std::vector<Build> builds_;
  std::size_t attachments_ = 0;
};

/// Reads a binary that the application stored. Throws CL_INVALID_BINARY with the cause.
std::shared_ptr<const Binary> open_binary(std::string bytes, const Device& device);

}  // namespace clutch
