find_package(CLI11 REQUIRED)

add_library(clutch_bench OBJECT main.cpp rows.cpp)
target_link_libraries(clutch_bench PUBLIC CLI11::CLI11 Threads::Threads)
# The command line is not timed, and CLI11 is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(bench-opencl opencl_subject.cpp)
target_link_libraries(bench-opencl PRIVATE clutch_bench clutch_application)

if(CLUTCH_CUDA_INCLUDE_DIR)
  add_executable(bench-cuda cuda_subject.cpp)
  target_include_directories(bench-cuda SYSTEM PRIVATE ${CLUTCH_CUDA_INCLUDE_DIR})
  target_link_libraries(bench-cuda PRIVATE clutch_bench clutch_base)
endif()
