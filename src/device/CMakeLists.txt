add_library(clutch_device STATIC
  clock.cpp
  context.cpp
  device.cpp
  doorbells.cpp
  fence.cpp
  housekeeping.cpp
  idle_work.cpp
  lease.cpp
  module_cache.cpp
  platform.cpp
  stream.cpp
  vulkan/exporter.cpp)
target_link_libraries(clutch_device PUBLIC clutch_abi)

add_subdirectory(cpu)
target_link_libraries(clutch_device PRIVATE clutch_cpu)

if(CLUTCH_CUDA_INCLUDE_DIR)
  add_subdirectory(cuda)
  target_link_libraries(clutch_device PRIVATE clutch_cuda)
  target_compile_definitions(clutch_device PRIVATE CLUTCH_WITH_CUDA)
endif()

if(CLUTCH_HIP)
  add_subdirectory(hip)
  target_link_libraries(clutch_device PRIVATE clutch_hip)
  target_compile_definitions(clutch_device PRIVATE CLUTCH_WITH_HIP)
endif()
