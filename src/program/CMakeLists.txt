add_library(clutch_program STATIC
  build_cache.cpp
  compile.cpp
  compiler_process.cpp
  device_code.cpp
  kernel.cpp
  kernel_launch.cpp
  local_size.cpp
  printf_format.cpp
  printf_output.cpp
  program.cpp)
target_link_libraries(clutch_program PUBLIC clutch_mem clutch_device clutch_abi)
