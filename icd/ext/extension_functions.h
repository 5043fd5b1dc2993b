#pragma once

#include <string_view>

/// The functions that applications look up by name. Each of these returns null for a name that it
/// does not have.
namespace clutch::api {

void* find_extension_function(std::string_view name);
void* find_command_buffer_function(std::string_view name);
void* find_recording_function(std::string_view name);
void* find_image_recording_function(std::string_view name);
void* find_kernel_pointer_function(std::string_view name);
void* find_native_function(std::string_view name);
void* find_usm_function(std::string_view name);
void* find_usm_command_function(std::string_view name);

/// One line of such a lookup.
#define CLUTCH_OFFER(function) \
  if (name == #function) return reinterpret_cast<void*>(api::function)

}  // namespace clutch::api
