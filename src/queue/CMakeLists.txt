file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clutch_queue STATIC ${sources})
target_link_libraries(clutch_queue PUBLIC clutch_program)
