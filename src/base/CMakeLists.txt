add_library(clutch_base STATIC
  callbacks.cpp
  descriptor.cpp
  error.cpp
  format.cpp
  log.cpp
  object.cpp
  readable.cpp
  settings.cpp
  shared_library.cpp
  threads.cpp)
target_include_directories(clutch_base PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(clutch_base SYSTEM PUBLIC
  ${CLUTCH_OPENCL_INCLUDE_DIR} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(clutch_base PUBLIC Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
