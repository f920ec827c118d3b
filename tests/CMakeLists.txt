find_package(GTest REQUIRED)

add_executable(check_paths tools/check_paths.cpp)
target_link_libraries(check_paths PRIVATE longpole_queries)

add_executable(check_matches tools/check_matches.cpp)
target_link_libraries(check_matches PRIVATE longpole_queries)
target_compile_options(check_matches PRIVATE -O0)

add_executable(encode_trace tools/encode_trace.cpp support/text_trace.cpp)
target_include_directories(encode_trace PRIVATE .)
target_link_libraries(encode_trace PRIVATE longpole_runtimes)
target_compile_options(encode_trace PRIVATE -O0)

add_executable(replay_runtime EXCLUDE_FROM_ALL tools/replay_runtime.cpp)
target_link_libraries(replay_runtime PRIVATE longpole_queries)

add_executable(scaled_files EXCLUDE_FROM_ALL ../bench/scaled_files.cpp support/dotnet_script.cpp support/files.cpp
                                             support/request_script.cpp support/run_longpole.cpp)
target_include_directories(scaled_files PRIVATE .)
target_link_libraries(scaled_files PRIVATE longpole_queries GTest::gtest)
target_compile_definitions(scaled_files PRIVATE LONGPOLE_BINARY="$<TARGET_FILE:longpole>" LONGPOLE_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(scaled_files PRIVATE -O1)

add_executable(longpole_with_toy toy_runtime/toy_runtime.cpp ../src/cli/main.cpp)
target_link_libraries(longpole_with_toy PRIVATE longpole_cli)
target_compile_options(longpole_with_toy PRIVATE -O0)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(unit_tests ${test_sources})
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE longpole_cli GTest::gmock_main)
target_compile_definitions(unit_tests PRIVATE LONGPOLE_BINARY="$<TARGET_FILE:longpole>"
                                              LONGPOLE_WITH_TOY="$<TARGET_FILE:longpole_with_toy>"
                                              LONGPOLE_ROOT="${PROJECT_SOURCE_DIR}")
# The tests' own code is not worth the time that optimising takes.
target_compile_options(unit_tests PRIVATE -O0)
add_dependencies(unit_tests longpole longpole_with_toy)

set_target_properties(check_paths check_matches encode_trace replay_runtime scaled_files unit_tests
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(fuzz)
