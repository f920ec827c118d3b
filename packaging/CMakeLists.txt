# The man page and the completions, laid out as they are installed.
add_executable(write_manuals write_manuals.cpp)
target_link_libraries(write_manuals PRIVATE longpole_cli)
target_compile_options(write_manuals PRIVATE -O0)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/share/man/man1/longpole.1
                   COMMAND write_manuals ${PROJECT_BINARY_DIR}/share DEPENDS write_manuals)
add_custom_target(manuals DEPENDS ${PROJECT_BINARY_DIR}/share/man/man1/longpole.1)

# The same objects as the usual binary's, so packaging costs only a link. The map says what was linked in.
add_executable(longpole_static ../src/cli/main.cpp)
target_link_libraries(longpole_static PRIVATE longpole_cli)
target_link_options(longpole_static PRIVATE -static -s -Wl,-Map=${PROJECT_BINARY_DIR}/longpole_static.map)
set_target_properties(longpole_static PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
