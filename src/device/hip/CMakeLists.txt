add_library(clutch_hip STATIC
  hip_api.cpp
  hip_driver.cpp
  hip_properties.cpp
  shutdown.cpp)
target_link_libraries(clutch_hip PUBLIC clutch_abi)
