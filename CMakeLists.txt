cmake_minimum_required(VERSION 3.25)
project(Clutch VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

option(CLUTCH_TESTS "Build the tests" ON)
option(CLUTCH_HIP "Build the back end and the compiler target for AMD GPUs" ON)
set(CLUTCH_SANITIZERS "" CACHE STRING "What -fsanitize takes, such as address,undefined")

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
# The host's reference results must not depend on whether its processor fuses multiplies and adds.
add_compile_options(-ffp-contract=off)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS)
set(CLUTCH_DEPRECATED_APIS 1_0 1_1 1_2 2_0 2_1 2_2)
list(TRANSFORM CLUTCH_DEPRECATED_APIS REPLACE ".+" "CL_USE_DEPRECATED_OPENCL_\\0_APIS")

include(Dependencies)

if(CLUTCH_SANITIZERS)
  add_compile_options(-fsanitize=${CLUTCH_SANITIZERS} -fno-sanitize-recover=all -O1 -g1)
  # Functions that are found by name are called with types that agree only in their binary form.
  if(CLUTCH_SANITIZERS MATCHES undefined)
    add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  endif()
  # TSan cannot see that glibc frees a library's thread variables only after the thread has ended.
  add_compile_options(-ftls-model=initial-exec)
  add_link_options(-fsanitize=${CLUTCH_SANITIZERS})
else()
  # With sanitizers, a library finds their runtime in the program.
  set(no_undefined_symbols LINKER:-z,defs)
endif()

# Each folder includes only from those above it in this list.
add_subdirectory(src/base)
add_subdirectory(src/abi)
# LLVM's libraries have no sanitizers, so such a build is given the compiler of a plain one.
if(NOT CLUTCH_SANITIZERS)
  add_subdirectory(src/compiler)
endif()
add_subdirectory(src/capture)
add_subdirectory(src/device)
add_subdirectory(src/mem)
add_subdirectory(src/program)
add_subdirectory(src/queue)
add_subdirectory(src/gl)
add_subdirectory(icd)

include(Application)
if(NOT CLUTCH_SANITIZERS)
  add_subdirectory(src/cli)
  include(Install)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

if(CLUTCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(Precompiled)

# What `scripts/package --checks` adds to the archive. Some need a library that may be absent.
foreach(program bench-opencl bench-cuda bench-graphics bench-kernels bench-pointers bench-queues
    clutch-moving-array clutch-particles clutch-shared-fft clutch-api-tests clutch-gl-tests)
  if(TARGET ${program})
    install(TARGETS ${program} RUNTIME DESTINATION bin COMPONENT checks EXCLUDE_FROM_ALL)
  endif()
endforeach()
