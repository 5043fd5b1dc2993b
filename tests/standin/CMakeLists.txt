# The stand-ins need a tree of their own: a copy of the library, with a wrapper where it looks for
# its compiler. Each vendor's library has a folder there, to be put on LD_LIBRARY_PATH.
set(root ${PROJECT_BINARY_DIR}/standin)

add_custom_command(OUTPUT ${root}/lib/libclutch.so
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:clutch> ${root}/lib/libclutch.so
  DEPENDS clutch)
file(GENERATE OUTPUT ${root}/vendors/clutch.icd CONTENT "${root}/lib/libclutch.so\n")
add_custom_target(standins ALL DEPENDS ${root}/lib/libclutch.so)

add_library(standin_settings INTERFACE)
target_include_directories(standin_settings INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(standin_settings INTERFACE STANDIN_ROOT="${root}")

add_executable(standin-compiler compiler_wrapper.cpp)
target_link_libraries(standin-compiler PRIVATE standin_settings clutch_program)
target_compile_definitions(standin-compiler PRIVATE
  STANDIN_REAL_COMPILER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/clutch-cc")
set_target_properties(standin-compiler PROPERTIES
  OUTPUT_NAME clutch-cc RUNTIME_OUTPUT_DIRECTORY ${root}/bin)
add_dependencies(standins standin-compiler)

if(CLUTCH_PTXAS)
  target_compile_definitions(standin-compiler PRIVATE STANDIN_PTXAS="${CLUTCH_PTXAS}")
endif()

add_library(standin_core OBJECT
  core/addresses.cpp
  core/contexts.cpp
  core/graphs.cpp
  core/kernels.cpp
  core/machine.cpp
  core/memory.cpp
  core/streams.cpp
  core/surfaces.cpp
  core/transfers.cpp)
target_link_libraries(standin_core PUBLIC standin_settings clutch_cpu)

function(add_standin folder source name suffix)
  add_library(standin-${folder} MODULE ${source})
  target_link_libraries(standin-${folder} PRIVATE standin_core)
  target_link_options(standin-${folder} PRIVATE LINKER:-z,nodelete ${no_undefined_symbols})
  set_target_properties(standin-${folder} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${root}/${folder})
  add_dependencies(standins standin-${folder})
endfunction()

add_executable(clutch-standin-tests
  device_life_test.cpp
  discovery_test.cpp
  shortage_test.cpp
  stall_test.cpp
  standin_fixture.cpp
  strictness_test.cpp
  binary_test.cpp
  burst_test.cpp
  pointer_test.cpp
  profile_test.cpp
  texture_test.cpp
  sweep_test.cpp
  traffic_test.cpp
  external_semaphore_test.cpp
  import_test.cpp
  tiled_image_test.cpp
  workloads.cpp
  ../support/fixture.cpp
  ../support/pointers.cpp)
target_include_directories(clutch-standin-tests SYSTEM PRIVATE ${CLUTCH_OPENCL_INCLUDE_DIR})
target_compile_definitions(clutch-standin-tests PRIVATE ${CLUTCH_DEPRECATED_APIS})
target_link_libraries(clutch-standin-tests PRIVATE
  standin_settings clutch_test_base clutch_program ${CLUTCH_OPENCL_LOADER})

# Sets `variables` to give Clutch these back ends, over the stand-ins in these folders, and
# `may_lack` to what the API suite may then skip.
function(standin_variables backends)
  list(TRANSFORM ARGN PREPEND ${root}/)
  list(JOIN ARGN : path)
  set(variables OCL_ICD_VENDORS=${root}/vendors/ CLUTCH_CACHE_DIR=${root}/cache
    CLUTCH_BACKENDS=${backends} LD_LIBRARY_PATH=${path} PARENT_SCOPE)
  # Clutch promises no atomics in host memory on AMD's GPUs.
  set(may_lack "" PARENT_SCOPE)
  if(backends MATCHES "^hip")
    set(may_lack MAY_LACK host-atomics PARENT_SCOPE)
  endif()
endfunction()

# Runs the API suite, and the tests that look beneath it, on one stand-in.
function(test_standin backend folder)
  standin_variables(${backend} ${folder})
  clutch_add_catch_run(standin-${folder} TIMEOUT 300
    COMMAND clutch-standin-tests "[${backend}]~[.],[gpu]~[.]" VARIABLES ${variables})
  # The two versions of HIP differ in nothing that a fault or the compiler reaches.
  if(folder STREQUAL hip5)
    clutch_add_api_run(api-${folder} BRIEF ${variables} ${may_lack})
  else()
    clutch_add_api_run(api-${folder} ${variables} ${may_lack})
    clutch_add_catch_run(sweep-${folder} TIMEOUT 900
      COMMAND clutch-standin-tests "[sweep]" VARIABLES ${variables})
  endif()
endfunction()

if(CLUTCH_CUDA_INCLUDE_DIR)
  add_library(standin_cuda OBJECT cuda.cpp cuda_graphs.cpp cuda_nvml.cpp cuda_textures.cpp)
  target_link_libraries(standin_cuda PUBLIC standin_core)
  target_include_directories(standin_cuda SYSTEM PUBLIC ${CLUTCH_CUDA_INCLUDE_DIR})

  # A libcuda of this version, for one of the machines in cuda_profile.cpp.
  function(add_cuda_standin profile version)
    add_standin(${profile} "cuda_profile.cpp;cuda_newer.cpp" cuda .so.1)
    target_link_libraries(standin-${profile} PRIVATE standin_cuda)
    target_compile_definitions(standin-${profile} PRIVATE
      STANDIN_PROFILE=${profile} STANDIN_CUDA_VERSION=${version})
    if(NOT "NO_NVML" IN_LIST ARGN)
      file(MAKE_DIRECTORY ${root}/${profile})
      file(CREATE_LINK libcuda.so.1 ${root}/${profile}/libnvidia-ml.so.1 SYMBOLIC)
    endif()
  endfunction()

  add_cuda_standin(cuda 13000)
  # The other profiles show that Clutch does without these functions.
  target_sources(standin-cuda PRIVATE cuda_interop.cpp)
  file(CREATE_LINK libcuda.so.1 ${root}/cuda/libvulkan.so.1 SYMBOLIC)
  test_standin(cuda cuda)
  standin_variables(cuda,cpu cuda)
  clutch_add_api_run(api-cuda-and-cpu BRIEF ${variables} STANDIN_DEVICES=1)

  add_cuda_standin(wsl2 13000)
  add_cuda_standin(orin 12060 NO_NVML)
  add_cuda_standin(maxwell 11040)
  foreach(profile wsl2 orin maxwell)
    standin_variables(cuda ${profile})
    set(may_lack managed-memory)
    if(NOT profile STREQUAL maxwell)
      list(APPEND may_lack second-device)
    endif()
    clutch_add_api_run(api-${profile} BRIEF ${variables} MAY_LACK ${may_lack})
  endforeach()
  standin_variables(cuda wsl2)
  clutch_add_catch_run(sweep-wsl2
    COMMAND clutch-standin-tests "[sweep]" VARIABLES ${variables} SWEEP_ONLY=SVM)
endif()

if(CLUTCH_HIP)
  foreach(major 5 6)
    add_standin(hip${major} hip.cpp amdhip64 .so)
    target_compile_definitions(standin-hip${major} PRIVATE STANDIN_HIP_MAJOR=${major})
    test_standin(hip hip${major})
  endforeach()
  if(CLUTCH_CUDA_INCLUDE_DIR)
    standin_variables(hip,cuda hip6 cuda)
    clutch_add_api_run(api-hip-and-cuda BRIEF ${variables} STANDIN_DEVICES=1 ${may_lack})
  endif()

  if(CLUTCH_HIP_INCLUDE_DIR)
    add_executable(clutch-hip-abi-test hip_abi_test.cpp)
    target_include_directories(clutch-hip-abi-test SYSTEM PRIVATE ${CLUTCH_HIP_INCLUDE_DIR})
    target_compile_definitions(clutch-hip-abi-test PRIVATE
      __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
    target_link_libraries(clutch-hip-abi-test PRIVATE clutch_test_base clutch_base)
    clutch_add_catch_run(hip-abi COMMAND clutch-hip-abi-test)
  endif()
endif()
