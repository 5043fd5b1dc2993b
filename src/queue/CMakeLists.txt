add_library(clutch_queue STATIC
  arrivals.cpp
  copy.cpp
  event.cpp
  fill.cpp
  launch_batch.cpp
  profile.cpp
  queue.cpp
  residency.cpp
  scheduler.cpp
  scheduler_waiting.cpp
  timeline.cpp)
target_link_libraries(clutch_queue PUBLIC clutch_program)
