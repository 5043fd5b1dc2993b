# Sharing with OpenGL, on Mesa's software renderer. A run fails if Mesa or Xvfb is missing.
add_executable(clutch-gl-tests context_test.cpp failure_test.cpp image_test.cpp order_test.cpp
  ../support/fixture.cpp)
target_include_directories(clutch-gl-tests SYSTEM PRIVATE ${CLUTCH_OPENCL_INCLUDE_DIR})
target_include_directories(clutch-gl-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(clutch-gl-tests PRIVATE ${CLUTCH_DEPRECATED_APIS})
target_link_libraries(clutch-gl-tests PRIVATE
  clutch_test_base ${CLUTCH_OPENCL_LOADER} ${CMAKE_DL_LIBS})

set(mesa LIBGL_ALWAYS_SOFTWARE=1 MESA_SHADER_CACHE_DISABLE=true)
set(cpu OCL_ICD_VENDORS=${PROJECT_BINARY_DIR}/vendors
  CLUTCH_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache CLUTCH_BACKENDS=cpu)
set(xvfb xvfb-run --auto-servernum "--server-args=-screen 0 1024x768x24 -noreset")

# OpenGL works in this device's own memory. The stand-in's first GPU copies by its graphics interop,
# and its second needs the host.
clutch_add_catch_run(gl-cpu COMMAND ${xvfb} $<TARGET_FILE:clutch-gl-tests> "~[interop]~[standin]~[.]"
  VARIABLES ${mesa} ${cpu} TEST_GL=egl,es,glx)
set_tests_properties(gl-cpu PROPERTIES RESOURCE_LOCK xvfb)
if(CLUTCH_CUDA_INCLUDE_DIR)
  set(root ${PROJECT_BINARY_DIR}/standin)
  standin_variables(cuda cuda)
  clutch_add_catch_run(gl-cuda COMMAND clutch-gl-tests "~[glx]~[.]"
    VARIABLES ${mesa} ${variables} TEST_GL=egl)
endif()

if(TARGET clutch-particles)
  add_test(NAME example-particles-png COMMAND clutch-particles 5)
  add_test(NAME example-particles-window COMMAND ${xvfb} $<TARGET_FILE:clutch-particles> 5)
  set_tests_properties(example-particles-png PROPERTIES
    ENVIRONMENT "${mesa};${cpu};DISPLAY=" PASS_REGULAR_EXPRESSION "wrote particles.png\nright")
  set_tests_properties(example-particles-window PROPERTIES
    ENVIRONMENT "${mesa};${cpu}" PASS_REGULAR_EXPRESSION "in a window\nright" RESOURCE_LOCK xvfb)
endif()

get_directory_property(runs TESTS)
set_tests_properties(${runs} PROPERTIES LABELS mesa)
