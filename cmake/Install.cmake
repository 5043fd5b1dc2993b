# The library finds the compiler, and the command finds both, by these places under any prefix.
install(TARGETS clutch clutch-khronos LIBRARY DESTINATION lib)
install(TARGETS clutch-cc clutch-command RUNTIME DESTINATION bin)
install(FILES packaging/clutch.1 DESTINATION share/man/man1)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/clutch)
install(DIRECTORY docs examples DESTINATION share/doc/clutch PATTERN CMakeLists.txt EXCLUDE)

# find_package(Clutch) gives Clutch::headers.
include(CMakePackageConfigHelpers)
install(DIRECTORY include/ DESTINATION include)
add_library(headers INTERFACE)
target_include_directories(headers INTERFACE $<INSTALL_INTERFACE:include>)
install(TARGETS headers EXPORT ClutchConfig)
install(EXPORT ClutchConfig NAMESPACE Clutch:: DESTINATION share/cmake/Clutch)
write_basic_package_version_file(ClutchConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/ClutchConfigVersion.cmake DESTINATION share/cmake/Clutch)
