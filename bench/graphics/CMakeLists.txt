# It opens OpenGL's and Vulkan's libraries when it runs, and takes only headers from src and tests.
add_executable(bench-graphics gl_rows.cpp vulkan_rows.cpp)
target_include_directories(bench-graphics PRIVATE
  .. ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench-graphics PRIVATE clutch_bench_main clutch_bench_opencl ${CMAKE_DL_LIBS})
