add_executable(bench-kernels own_rows.cpp image_rows.cpp library_rows.cpp)
target_include_directories(bench-kernels PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench-kernels PRIVATE clutch_bench_main clutch_bench_opencl ${CMAKE_DL_LIBS})
clutch_embed_kernels(own_rows.cpp CL1.2
  histogram.cl nbody.cl reduction.cl stencil.cl transcendental.cl)
