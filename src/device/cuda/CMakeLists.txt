add_library(clutch_cuda STATIC
  cuda_api.cpp
  cuda_driver.cpp
  cuda_properties.cpp
  cuda_texture.cpp)
target_include_directories(clutch_cuda SYSTEM PRIVATE ${CLUTCH_CUDA_INCLUDE_DIR})
target_link_libraries(clutch_cuda PUBLIC clutch_abi)
