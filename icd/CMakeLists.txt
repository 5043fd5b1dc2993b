file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(CLUTCH_SANITIZERS)
  list(FILTER sources EXCLUDE REGEX operator_new)
endif()
add_library(clutch SHARED ${sources})
target_compile_definitions(clutch PRIVATE
  ${CLUTCH_DEPRECATED_APIS} CLUTCH_VERSION="${PROJECT_VERSION}")
target_include_directories(clutch PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(clutch PRIVATE clutch_gl clutch_queue clutch_program clutch_portable)

# The loader opens every driver in every OpenCL process. So the library shares no symbol with its
# host, brings its own C++ runtime, and stays mapped for the sake of its threads. With
# fewer segments and its start-up code together, it opens a tenth sooner.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/boundary/exports.map)
set(startup ${CMAKE_CURRENT_SOURCE_DIR}/boundary/startup.ld)
target_link_options(clutch PRIVATE
  LINKER:--version-script=${exports},--gc-sections,-z,nodelete ${no_undefined_symbols}
  LINKER:-z,noseparate-code,--script=${startup})
set_target_properties(clutch PROPERTIES LINK_DEPENDS "${exports};${startup}")

# A launch passes through many small functions in several folders, and optimising across them takes
# about a tenth off its time on the host. The objects also hold plain code, for the programs that link
# them. This needs Clang and lld, which only the project's own toolchain is sure to have.
if(CLUTCH_TOOLCHAIN AND NOT CLUTCH_SANITIZERS)
  set(across_files -flto=thin -ffat-lto-objects)
  foreach(part clutch clutch_base clutch_device clutch_cuda clutch_mem clutch_program clutch_queue)
    if(TARGET ${part})
      target_compile_options(${part} PRIVATE ${across_files})
    endif()
  endforeach()
  target_link_options(clutch PRIVATE ${across_files})
endif()

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/vendors/clutch.icd CONTENT "$<TARGET_FILE:clutch>\n")
