add_library(clutch_cpu STATIC
  cpu_driver.cpp
  grid.cpp
  host.cpp
  module.cpp
  stream.cpp)
target_link_libraries(clutch_cpu PUBLIC clutch_abi)
set_source_files_properties(host.cpp PROPERTIES
  COMPILE_DEFINITIONS CLUTCH_CPU_DRIVER_VERSION="${PROJECT_VERSION}")
