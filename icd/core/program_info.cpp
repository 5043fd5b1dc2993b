#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "boundary/arguments.h"
#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "boundary/info.h"
#include "program/program.h"

namespace clutch::api {
namespace {

std::vector<size_t> binary_sizes(const Program& program) {
  std::vector<size_t> sizes;
  for (const Device* device : program.devices()) {
    const std::shared_ptr<const Binary> binary = program.build_on(*device).binary;
    sizes.push_back(binary ? binary->bytes.size() : 0);
  }
  return sizes;
}

/// Answers CL_PROGRAM_BINARIES. Here `param_value` is an input: an array of pointers that say where
/// each device's binary goes (see clGetProgramInfo).
void answer_binaries(const Program& program, size_t capacity, void* value, size_t* size) {
  const size_t list_size = program.devices().size() * sizeof(unsigned char*);
  require(!value || capacity >= list_size, CL_INVALID_VALUE,
          "the list of pointers takes {} bytes, but has {}", list_size, capacity);
  if (size) *size = list_size;
  if (!value) return;
  auto* destination = static_cast<unsigned char**>(value);
  for (const Device* device : program.devices()) {
    const std::shared_ptr<const Binary> binary = program.build_on(*device).binary;
    if (binary && *destination) {
      std::memcpy(*destination, binary->bytes.data(), binary->bytes.size());
    }
    ++destination;
  }
}

std::string joined(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "" : ";").append(name);
  return list;
}

void answer(const Program& program, cl_program_info name, const InfoReply& reply) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return reply.value<cl_uint>(program.application_references());
    case CL_PROGRAM_CONTEXT:
      return reply.value<cl_context>(wrap(&program.context()));
    case CL_PROGRAM_NUM_DEVICES:
      return reply.value<cl_uint>(program.devices().size());
    case CL_PROGRAM_DEVICES:
      return reply.array(wrap_all(program.devices()));
    case CL_PROGRAM_SOURCE:
      return reply.string(program.source().value_or(""));
    case CL_PROGRAM_IL:
      return reply.array(program.il());
    case CL_PROGRAM_BINARY_SIZES:
      return reply.array(binary_sizes(program));
    case CL_PROGRAM_NUM_KERNELS:
      return reply.value<size_t>(program.kernel_names().size());
    case CL_PROGRAM_KERNEL_NAMES:
      return reply.string(joined(program.kernel_names()));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      program.executables();
      return reply.value<cl_bool>(CL_FALSE);
    default:
      fail_unknown_query(name);
  }
}

cl_program_binary_type type_of_binary(const Binary* binary) {
  if (!binary) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (binary->contents.kind) {
    case ProgramBinary::Kind::object:
      return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case ProgramBinary::Kind::library:
      return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    default:
      return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

void answer(const Program::Build& build, cl_program_build_info name, const InfoReply& reply) {
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return reply.value<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return reply.string(build.options);
    case CL_PROGRAM_BUILD_LOG:
      return reply.string(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return reply.value<cl_program_binary_type>(type_of_binary(build.binary.get()));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return reply.value<size_t>(build.code ? build.code->executable().global_variable_size : 0);
    default:
      fail_unknown_query(name);
  }
}

}  // namespace

cl_int clGetProgramInfo(cl_program handle, cl_program_info name, size_t capacity, void* value,
                        size_t* size) {
  return guarded([&] {
    const Program& program = unwrap(handle);
    if (name == CL_PROGRAM_BINARIES) return answer_binaries(program, capacity, value, size);
    answer(program, name, InfoReply(capacity, value, size));
  });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void* value, size_t* size) {
  return guarded([&] {
    const Program& program = unwrap(handle);
    answer(program.build_on(unwrap_device(device, program.devices())), name,
           InfoReply(capacity, value, size));
  });
}

}  // namespace clutch::api
