set_source_files_properties(../support/exercise.cpp PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)  # its own checks are not worth exploring
foreach(name reader_fuzzer recording_fuzzer results_fuzzer)
  add_executable(${name} ${name}.cpp ../support/exercise.cpp ../support/whole_run.cpp)
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE kerntime_core kerntime_internal kerntime_all_folders ${KERNTIME_ZSTD})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(reader_fuzzer PRIVATE block_mutator.cpp)
target_sources(recording_fuzzer PRIVATE block_mutator.cpp)
