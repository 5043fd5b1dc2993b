#include "program/sampler.h"

#include <set>
#include <vector>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "boundary/info.h"

namespace clutch::api {
namespace {

void set_mode(Sampler::Modes& modes, cl_sampler_properties name, cl_sampler_properties value) {
  const auto within = [&](cl_uint first, cl_uint last, const char* what) {
    require(value >= first && value <= last, CL_INVALID_VALUE, "{:#x} is not {}", value, what);
    return static_cast<cl_uint>(value);
  };
  switch (name) {
    case CL_SAMPLER_NORMALIZED_COORDS:
      modes.normalized = within(CL_FALSE, CL_TRUE, "a cl_bool") == CL_TRUE;
      return;
    case CL_SAMPLER_ADDRESSING_MODE:
      modes.addressing = within(CL_ADDRESS_NONE, CL_ADDRESS_MIRRORED_REPEAT, "an addressing mode");
      return;
    case CL_SAMPLER_FILTER_MODE:
      modes.filter = within(CL_FILTER_NEAREST, CL_FILTER_LINEAR, "a filter mode");
      return;
    default:
      fail(CL_INVALID_VALUE, "{:#x} is not a sampler property", name);
  }
}

void answer(const Sampler& sampler, cl_sampler_info name, const InfoReply& reply) {
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return reply.value<cl_uint>(sampler.application_references());
    case CL_SAMPLER_CONTEXT:
      return reply.value<cl_context>(wrap(&sampler.context()));
    case CL_SAMPLER_NORMALIZED_COORDS:
      return reply.value<cl_bool>(sampler.modes().normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
      return reply.value<cl_addressing_mode>(sampler.modes().addressing);
    case CL_SAMPLER_FILTER_MODE:
      return reply.value<cl_filter_mode>(sampler.modes().filter);
    case CL_SAMPLER_PROPERTIES:
      return reply.array(sampler.properties());
    default:
      fail_unknown_query(name);
  }
}

}  // namespace

cl_sampler clCreateSampler(cl_context handle, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(handle);
    Sampler::Modes modes;
    set_mode(modes, CL_SAMPLER_NORMALIZED_COORDS, normalized);
    set_mode(modes, CL_SAMPLER_ADDRESSING_MODE, addressing);
    set_mode(modes, CL_SAMPLER_FILTER_MODE, filter);
    return hand_over(make_ref<Sampler>(context, modes, std::vector<cl_sampler_properties>()));
  });
}

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties* properties,
                                         cl_int* error) {
  return guarded(error, [&] {
    Context& context = unwrap(handle);
    Sampler::Modes modes;
    std::set<cl_sampler_properties> seen;
    const cl_sampler_properties* next = properties;
    for (; next && *next != 0; next += 2) {
      require(seen.insert(*next).second, CL_INVALID_VALUE, "property {:#x} is given twice", *next);
      set_mode(modes, next[0], next[1]);
    }
    return hand_over(
        make_ref<Sampler>(context, modes, std::vector(properties, next ? next + 1 : next)));
  });
}

cl_int clRetainSampler(cl_sampler sampler) {
  return guarded([&] { retain(sampler); });
}

cl_int clReleaseSampler(cl_sampler sampler) {
  return guarded([&] { release(sampler); });
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t capacity, void* value,
                        size_t* size) {
  return guarded([&] { answer(unwrap(sampler), name, {capacity, value, size}); });
}

}  // namespace clutch::api
