include(StaticLlvm)

if(CMAKE_CROSSCOMPILING)
  # It runs during the build, so it comes from a build for this machine.
  include(ExternalProject)
  set(packer ${PROJECT_BINARY_DIR}/native/src/compiler/clutch-pack-builtins)
  ExternalProject_Add(native SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${PROJECT_BINARY_DIR}/native
    CMAKE_ARGS --toolchain ${CMAKE_TOOLCHAIN_FILE} -DCLUTCH_ARCHITECTURE=${CLUTCH_HOST_ARCHITECTURE}
      -DCLUTCH_TESTS=OFF --log-level ERROR
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target clutch-pack-builtins
    BUILD_ALWAYS ON BUILD_BYPRODUCTS ${packer} INSTALL_COMMAND "")
else()
  set(packer clutch-pack-builtins)
  add_executable(${packer} library/pack_builtins.cpp)
  set_target_properties(${packer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
  clutch_link_llvm_components(${packer} bitwriter irreader transformutils)
  set(llvm_programs ${packer})
endif()

include(builtins/Builtins.cmake)

add_executable(clutch-cc
  assemble_ptx.cpp
  compile.cpp
  disk_snapshot.cpp
  embedded_files.cpp
  front_end.cpp
  front_end/arguments.cpp
  front_end/builtin_lookup.cpp
  front_end/files.cpp
  front_end/intel_builtins.cpp
  front_end/library_function.cpp
  front_end/nvidia_builtins.cpp
  front_end/reading.cpp
  front_end/warnings.cpp
  library/link_builtins.cpp
  main.cpp
  native.cpp
  options.cpp
  passes/address_spaces.cpp
  passes/argument_access.cpp
  passes/array_loops.cpp
  passes/barriers.cpp
  passes/byte_indices.cpp
  passes/call_graph.cpp
  passes/checks.cpp
  passes/constant_space.cpp
  passes/constant_tables.cpp
  passes/control_equivalence.cpp
  passes/early_loads.cpp
  passes/fusing.cpp
  passes/gpu_passes.cpp
  passes/group_use.cpp
  passes/helper_parameters.cpp
  passes/images.cpp
  passes/index_terms.cpp
  passes/infinities.cpp
  passes/inline_ptx.cpp
  passes/inlining.cpp
  passes/integer_faults.cpp
  passes/interleavable.cpp
  passes/interleave.cpp
  passes/kernel_entry.cpp
  passes/kernel_info.cpp
  passes/kernel_traits.cpp
  passes/known_counts.cpp
  passes/known_numbers.cpp
  passes/launch_values.cpp
  passes/loop_addresses.cpp
  passes/loop_body.cpp
  passes/loose_math.cpp
  passes/narrow_counters.cpp
  passes/narrow_sub_groups.cpp
  passes/peepholes.cpp
  passes/printf.cpp
  passes/range_guard.cpp
  passes/reading_loops.cpp
  passes/recursion.cpp
  passes/regions.cpp
  passes/search_loops.cpp
  passes/shared_products.cpp
  passes/short_loops.cpp
  passes/stages.cpp
  passes/stray_reads.cpp
  passes/strided_loops.cpp
  passes/unroll_counts.cpp
  passes/unset_variables.cpp
  passes/value_fences.cpp
  passes/varying_values.cpp
  passes/vector_elements.cpp
  passes/volatile_variables.cpp
  passes/warp_exchanges.cpp
  passes/zero_local.cpp
  specialize.cpp
  spirv/builtin_names.cpp
  spirv/conventions.cpp
  spirv/group_calls.cpp
  spirv/hints.cpp
  spirv/leftovers.cpp
  spirv/read_spirv.cpp
  spirv/retarget.cpp
  spirv/screening.cpp
  targets/cpu.cpp
  targets/cpu_entry.cpp
  targets/cpu_stack.cpp
  targets/cpu_sums.cpp
  targets/early_start.cpp
  targets/gpu_entry.cpp
  targets/llvm_pipeline.cpp
  targets/narrow_stores.cpp
  targets/nvptx.cpp
  targets/nvptx_groups.cpp
  targets/nvptx_math.cpp
  targets/shared_object.cpp
  targets/structurizer_guard.cpp)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS CLUTCH_VERSION="${PROJECT_VERSION}")
set_source_files_properties(embedded_files.cpp PROPERTIES
  OBJECT_DEPENDS "${embedded_files}" COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_BINARY_DIR})

set(llvm_targets NVPTX ${LLVM_NATIVE_ARCH})
if(CLUTCH_HIP)
  list(APPEND llvm_targets AMDGPU)
  target_sources(clutch-cc PRIVATE targets/amdgcn.cpp targets/amdgcn_math.cpp)
  set_source_files_properties(compile.cpp PROPERTIES COMPILE_DEFINITIONS CLUTCH_HIP)
endif()

configure_file(${CLUTCH_SPIRV_TRANSLATOR} translator.so COPYONLY)
set_property(SOURCE embedded_files.cpp APPEND PROPERTY OBJECT_DEPENDS
  ${CMAKE_CURRENT_BINARY_DIR}/translator.so)
target_include_directories(clutch-cc SYSTEM PRIVATE ${CLUTCH_SPIRV_TRANSLATOR_INCLUDE_DIR})
include(SpirvTranslator)
clutch_serve_translator(clutch-cc ${CLUTCH_SPIRV_TRANSLATOR})

foreach(program clutch-cc ${llvm_programs})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${program} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  # The time goes in LLVM's own code, and its headers are slow to optimise.
  target_compile_options(${program} PRIVATE -O1)
endforeach()

target_link_libraries(clutch-cc PRIVATE clutch_abi clutch_portable CLI11::CLI11 ${CLUTCH_SPIRV_TOOLS})
clutch_link_static_llvm(clutch-cc ${llvm_targets})
