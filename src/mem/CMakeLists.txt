file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clutch_mem STATIC ${sources})
target_link_libraries(clutch_mem PUBLIC clutch_device)
