add_library(clutch_mem STATIC
  buffer.cpp
  coherence.cpp
  context_memory.cpp
  host_memory.cpp
  mapping.cpp
  pinning.cpp
  pool.cpp
  range_set.cpp
  staging.cpp
  storage.cpp
  transfer.cpp)
target_link_libraries(clutch_mem PUBLIC clutch_device)
