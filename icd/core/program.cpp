#include "program/program.h"

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"

namespace clutch::api {
namespace {

using ProgramCallback = void(cl_program program, void* user_data);

/// Returns one of the strings of clCreateProgramWithSource. A length of zero means that the string
/// is zero-terminated.
std::string_view source_piece(const char* text, size_t length) {
  require(text != nullptr, CL_INVALID_VALUE, "one of the source strings is null");
  // Many applications include the terminating zero in the length, as `sizeof source` does.
  std::string_view piece = length > 0 ? std::string_view(text, length) : text;
  while (piece.ends_with('\0')) piece.remove_suffix(1);
  return piece;
}

/// Unwraps a device list that must be given, and must name no device twice.
std::vector<Device*> listed_devices(const Context& context, cl_uint count,
                                    const cl_device_id* list) {
  require(list != nullptr, CL_INVALID_VALUE, "device_list is null");
  std::vector<Device*> devices = unwrap_devices(count, list, context.devices());
  require(devices.size() == count, CL_INVALID_DEVICE, "device_list names a device twice");
  return devices;
}

/// Opens each device's binary. Sets every entry of `statuses` before it throws the first failure.
std::vector<std::shared_ptr<const Binary>> open_binaries(std::span<Device* const> devices,
                                                         const size_t* lengths,
                                                         const unsigned char** binaries,
                                                         cl_int* statuses) {
  std::vector<std::shared_ptr<const Binary>> opened;
  std::exception_ptr first_failure;
  for (size_t i = 0; i < devices.size(); ++i) {
    cl_int status = CL_SUCCESS;
    try {
      require(binaries[i] && lengths[i] > 0, CL_INVALID_VALUE, "binary {} is null or empty", i);
      opened.push_back(
          open_binary({reinterpret_cast<const char*>(binaries[i]), lengths[i]}, *devices[i]));
    } catch (const Error& error) {
      status = error.code();
      if (!first_failure) first_failure = std::current_exception();
    }
    if (statuses) statuses[i] = status;
  }
  if (first_failure) std::rethrow_exception(first_failure);
  return opened;
}

Program::Request make_request(Program& program, cl_uint num_devices, const cl_device_id* devices,
                              const char* options, ProgramCallback* notify, void* user_data) {
  check_callback(notify, user_data);
  Program::Request request{.devices = unwrap_devices(num_devices, devices, program.devices()),
                           .options = options ? options : ""};
  if (notify)
    request.on_end = [=, handle = wrap(&program)] { call_back(notify, handle, user_data); };
  return request;
}

Program& unwrap_program(cl_program handle, const Context& context) {
  Program& program = unwrap(handle);
  require(&program.context() == &context, CL_INVALID_CONTEXT,
          "an input program belongs to another context");
  return program;
}

std::vector<EmbeddedHeader> unwrap_headers(const Context& context, cl_uint count,
                                           const cl_program* programs, const char** names) {
  require((count > 0) == (programs != nullptr) && (count > 0) == (names != nullptr),
          CL_INVALID_VALUE, "num_input_headers is {}, which the two lists do not match", count);
  std::vector<EmbeddedHeader> headers;
  for (cl_uint i = 0; i < count; ++i) {
    const std::optional<std::string>& source = unwrap_program(programs[i], context).source();
    require(names[i] != nullptr, CL_INVALID_VALUE, "the name of header {} is null", i);
    if (!source) fail(CL_INVALID_OPERATION, "header '{}' was not made from source", names[i]);
    // If several headers have the same name, the first is used (see clCompileProgram).
    if (std::ranges::count(headers, names[i], &EmbeddedHeader::name) == 0) {
      headers.push_back({names[i], *source});
    }
  }
  return headers;
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context context_handle, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(context_handle);
    require(count > 0 && strings, CL_INVALID_VALUE, "there are no source strings");
    std::string source;
    for (cl_uint i = 0; i < count; ++i)
      source += source_piece(strings[i], lengths ? lengths[i] : 0);
    return hand_over(make_ref<Program>(context, std::move(source)));
  });
}

cl_program clCreateProgramWithBinary(cl_context context_handle, cl_uint num_devices,
                                     const cl_device_id* device_list, const size_t* lengths,
                                     const unsigned char** binaries, cl_int* statuses,
                                     cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(context_handle);
    const std::vector<Device*> devices = listed_devices(context, num_devices, device_list);
    require(lengths && binaries, CL_INVALID_VALUE, "lengths or binaries is null");
    return hand_over(
        make_ref<Program>(context, devices, open_binaries(devices, lengths, binaries, statuses)));
  });
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id* device_list,
                                             const char* /*kernel_names*/, cl_int* error) {
  return guarded(error, [&]() -> cl_program {
    listed_devices(unwrap(context), num_devices, device_list);
    fail(CL_INVALID_VALUE, "Clutch's devices have no built-in kernels");
  });
}

cl_int clRetainProgram(cl_program program) {
  return guarded([&] { retain(program); });
}

cl_int clReleaseProgram(cl_program program) {
  return guarded([&] { release(program); });
}

cl_int clBuildProgram(cl_program handle, cl_uint num_devices, const cl_device_id* devices,
                      const char* options, ProgramCallback* notify, void* user_data) {
  return guarded([&] {
    Program& program = unwrap(handle);
    program.build(make_request(program, num_devices, devices, options, notify, user_data));
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint num_devices, const cl_device_id* devices,
                        const char* options, cl_uint num_headers, const cl_program* headers,
                        const char** header_names, ProgramCallback* notify, void* user_data) {
  return guarded([&] {
    Program& program = unwrap(handle);
    const Program::Request request =
        make_request(program, num_devices, devices, options, notify, user_data);
    program.compile(request, unwrap_headers(program.context(), num_headers, headers, header_names));
  });
}

cl_program clLinkProgram(cl_context context_handle, cl_uint num_devices,
                         const cl_device_id* devices, const char* options, cl_uint num_inputs,
                         const cl_program* input_handles, ProgramCallback* notify, void* user_data,
                         cl_int* error) {
  Ref<Program> program;
  const cl_int code = guarded([&] {
    Context& context = unwrap(context_handle);
    check_callback(notify, user_data);
    require(num_inputs > 0 && input_handles, CL_INVALID_VALUE, "there are no input programs");
    std::vector<Ref<Program>> inputs;
    for (cl_program handle : std::span(input_handles, num_inputs)) {
      inputs.emplace_back(unwrap_program(handle, context));
    }
    program = make_ref<Program>(context, unwrap_devices(num_devices, devices, context.devices()));
    program->link(make_request(*program, 0, nullptr, options, nullptr, nullptr), inputs);
  });
  if (error) *error = code;
  // A link that began and then failed still returns a program, so that the application can read the
  // log (see clLinkProgram).
  if (code != CL_SUCCESS && code != CL_LINK_PROGRAM_FAILURE) return nullptr;
  program->retain_for_application();
  cl_program handle = wrap(program.get());
  if (notify) guarded([&] { call_back(notify, handle, user_data); });
  return handle;
}

}  // namespace clutch::api
