add_library(clutch_cuda STATIC
  cuda_api.cpp
  cuda_context.cpp
  cuda_driver.cpp
  cuda_gl.cpp
  cuda_importer.cpp
  cuda_module.cpp
  cuda_peers.cpp
  cuda_properties.cpp
  cuda_semaphore.cpp
  cuda_stack.cpp
  cuda_surface_copier.cpp
  cuda_texture.cpp
  nvml.cpp)
target_include_directories(clutch_cuda SYSTEM PRIVATE ${CLUTCH_CUDA_INCLUDE_DIR})
target_link_libraries(clutch_cuda PUBLIC clutch_abi)
