# The source's layers. A folder's include path holds only itself, the folders that it says it uses,
# and those that every folder may use. So an #include from any other folder does not compile.

# Gives `target` that include path. Each folder is named as in an #include: "base", not "common/base".
function(kerntime_may_include target)
  set(view ${PROJECT_BINARY_DIR}/layers/${target})
  file(MAKE_DIRECTORY ${view})
  file(GLOB stale RELATIVE ${view} ${view}/*)
  foreach(name IN LISTS stale)
    file(REMOVE ${view}/${name})
  endforeach()
  foreach(name IN LISTS ARGN)
    file(GLOB folder ${PROJECT_SOURCE_DIR}/src/*/${name})
    file(CREATE_LINK ${folder} ${view}/${name} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PRIVATE ${view} ${PROJECT_SOURCE_DIR}/include)
endfunction()

# kerntime_folder(PATH [ONLY] [USES FOLDER...] [WITHOUT FILE...]) makes the object library kerntime_NAME,
# as one unity build. With ONLY, it may not use even the common folders, unless it names them.
function(kerntime_folder path)
  cmake_parse_arguments(folder ONLY "" "USES;WITHOUT" ${ARGN})
  cmake_path(GET path FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${path}/*.cpp)
  list(TRANSFORM folder_WITHOUT PREPEND ${path}/)
  list(REMOVE_ITEM sources "" ${folder_WITHOUT})
  if(NOT folder_ONLY)
    list(APPEND folder_USES base stats cuda)
  endif()

  add_library(kerntime_${name} OBJECT ${sources})
  kerntime_may_include(kerntime_${name} ${name} ${folder_USES})
  target_link_libraries(kerntime_${name} PRIVATE kerntime_internal)
  target_compile_options(kerntime_${name} PRIVATE -fno-semantic-interposition)
  set_target_properties(kerntime_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Sets `result` to the objects of those folders.
function(kerntime_objects_of result)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:kerntime_\\0>")
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()
