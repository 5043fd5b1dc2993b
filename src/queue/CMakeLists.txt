file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(clutch_queue STATIC ${sources})
target_link_libraries(clutch_queue PUBLIC clutch_program)

# Sanitizers slow a launch so much that no two would be close enough to be gathered.
set(slowness 1UL)
if(CLUTCH_SANITIZERS)
  set(slowness 40UL)
endif()
set_property(SOURCE stream/launch_batch.cpp PROPERTY COMPILE_DEFINITIONS CLUTCH_SLOWNESS=${slowness})
