add_executable(clutch-example allocation_modes.cpp)
target_link_libraries(clutch-example PRIVATE clutch_application)
