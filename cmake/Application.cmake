# What an ordinary OpenCL program needs: the system's loader and Khronos's C++ bindings. The example
# and the benchmark link this, and nothing of Clutch.
find_library(CLUTCH_OPENCL_LOADER OpenCL REQUIRED)
find_path(CLUTCH_OPENCL_HPP_DIR CL/opencl.hpp REQUIRED)

add_library(clutch_application INTERFACE)
target_include_directories(clutch_application SYSTEM INTERFACE
  ${CLUTCH_OPENCL_INCLUDE_DIR} ${CLUTCH_OPENCL_HPP_DIR})
target_compile_definitions(clutch_application INTERFACE
  CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
target_link_libraries(clutch_application INTERFACE ${CLUTCH_OPENCL_LOADER})
