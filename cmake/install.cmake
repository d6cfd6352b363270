# The layout is fixed, since bin/kerntime finds its recorder at ../lib.
include(CMakePackageConfigHelpers)

install(TARGETS kerntime RUNTIME DESTINATION bin)
install(TARGETS kerntime_recorder kerntime_library LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY include/kerntime DESTINATION include)
install(DIRECTORY compat DESTINATION include/kerntime)
install(DIRECTORY docs examples DESTINATION share/doc/kerntime)
install(FILES README.md DESTINATION share/doc/kerntime)

configure_file(cmake/kerntime-config.cmake.in kerntime-config.cmake @ONLY)
write_basic_package_version_file(kerntime-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kerntime-config.cmake
              ${PROJECT_BINARY_DIR}/kerntime-config-version.cmake
        DESTINATION lib/cmake/kerntime)

if(SKBUILD OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(flavour nocuda)
if(KERNTIME_HAS_CUPTI)
  set(flavour cuda${CUDAToolkit_VERSION_MAJOR})
endif()
set(CPACK_PACKAGE_FILE_NAME kerntime-${PROJECT_VERSION}-${flavour}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells you how long your GPU work really takes")
set(CPACK_PACKAGE_DESCRIPTION
  "Records an untouched CUDA program, accounts for its time and audits its timers.
Includes libraries that benchmark functions and time scopes.")
set(CPACK_PACKAGE_CONTACT "The kerntime project")
set(CPACK_PACKAGE_VENDOR "The kerntime project")
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ)
find_program(KERNTIME_SHLIBDEPS dpkg-shlibdeps)
if(KERNTIME_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
include(CPack)
