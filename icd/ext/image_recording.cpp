#include "boundary/entry.h"
#include "commands/image_commands.h"
#include "ext/extension.h"
#include "ext/record.h"

namespace clutch::api {
namespace {

cl_int clCommandCopyImageKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                             const cl_properties* properties, cl_mem source, cl_mem destination,
                             const size_t* source_origin, const size_t* destination_origin,
                             const size_t* region, cl_uint wait_count,
                             const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                             void** mutable_handle) {
  return guarded([&] {
    const Record record(commands, queue, properties, wait_count, wait_list, sync_point,
                        mutable_handle);
    record.add(
        copy_image_command(record, source, destination, source_origin, destination_origin, region));
  });
}

cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                     const cl_properties* properties, cl_mem image, cl_mem buffer,
                                     const size_t* origin, const size_t* region, size_t offset,
                                     cl_uint wait_count, const cl_sync_point_khr* wait_list,
                                     cl_sync_point_khr* sync_point, void** mutable_handle) {
  return guarded([&] {
    const Record record(commands, queue, properties, wait_count, wait_list, sync_point,
                        mutable_handle);
    record.add(copy_image_to_buffer_command(record, image, buffer, origin, region, offset));
  });
}

cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                     const cl_properties* properties, cl_mem buffer, cl_mem image,
                                     size_t offset, const size_t* origin, const size_t* region,
                                     cl_uint wait_count, const cl_sync_point_khr* wait_list,
                                     cl_sync_point_khr* sync_point, void** mutable_handle) {
  return guarded([&] {
    const Record record(commands, queue, properties, wait_count, wait_list, sync_point,
                        mutable_handle);
    record.add(copy_buffer_to_image_command(record, buffer, image, offset, origin, region));
  });
}

cl_int clCommandFillImageKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                             const cl_properties* properties, cl_mem image, const void* color,
                             const size_t* origin, const size_t* region, cl_uint wait_count,
                             const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                             void** mutable_handle) {
  return guarded([&] {
    const Record record(commands, queue, properties, wait_count, wait_list, sync_point,
                        mutable_handle);
    record.add(fill_image_command(record, image, color, origin, region));
  });
}

}  // namespace

void* find_image_recording_function(std::string_view name) {
  CLUTCH_OFFER(clCommandCopyImageKHR);
  CLUTCH_OFFER(clCommandCopyImageToBufferKHR);
  CLUTCH_OFFER(clCommandCopyBufferToImageKHR);
  CLUTCH_OFFER(clCommandFillImageKHR);
  return nullptr;
}

}  // namespace clutch::api
