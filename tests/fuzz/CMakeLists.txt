# Only scripts/fuzz.sh builds these. Any build with tests lists them, for the linter.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.cpp)
target_link_libraries(fuzz PRIVATE longpole_cli)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

add_executable(shrink_nettrace EXCLUDE_FROM_ALL shrink_nettrace.cpp)
target_link_libraries(shrink_nettrace PRIVATE longpole_queries)

set_target_properties(fuzz shrink_nettrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
