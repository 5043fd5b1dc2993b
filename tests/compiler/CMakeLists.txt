find_program(CLUTCH_OBJDUMP llvm-objdump HINTS ${CLUTCH_LLVM_TOOLS} REQUIRED)

add_executable(clutch-compiler-tests
  amd_code_test.cpp
  binary_test.cpp
  builtins_test.cpp
  calls_test.cpp
  command_line_test.cpp
  dialect_test.cpp
  front_end_test.cpp
  gpu_code_test.cpp
  included_files_test.cpp
  inline_ptx_test.cpp
  kernel_info_test.cpp
  launch_code_test.cpp
  ptx_binary_test.cpp
  runner.cpp
  settling_test.cpp
  specializing_test.cpp)
set_source_files_properties(runner.cpp PROPERTIES COMPILE_DEFINITIONS
  "COMPILER=\"$<TARGET_FILE:clutch-cc>\";PTXAS=\"$<$<BOOL:${CLUTCH_PTXAS}>:${CLUTCH_PTXAS}>\"")
set_source_files_properties(builtins_test.cpp PROPERTIES COMPILE_DEFINITIONS
  CLANG="${CLUTCH_CLANG}")
set_source_files_properties(binary_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\";CLANG=\"${CLUTCH_CLANG}\"")
set_source_files_properties(amd_code_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "OBJDUMP=\"${CLUTCH_OBJDUMP}\";CLANG=\"${CLUTCH_CLANG}\"")
target_compile_definitions(clutch-compiler-tests PRIVATE $<$<BOOL:${CLUTCH_HIP}>:CLUTCH_HIP>)
target_link_libraries(clutch-compiler-tests PRIVATE clutch_test_base clutch_program)
add_dependencies(clutch-compiler-tests clutch-cc)
# Only the newest toolkits know the newest processors.
clutch_add_catch_run(compiler COMMAND clutch-compiler-tests MAY_LACK newest-ptxas TIMEOUT 1500)
set_tests_properties(compiler PROPERTIES COST 100)
