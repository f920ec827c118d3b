cmake_minimum_required(VERSION 3.22)
project(longpole VERSION 0.1.0 LANGUAGES CXX)

option(LONGPOLE_TESTS "Build the tests" OFF)
option(LONGPOLE_WERROR "Treat warnings as errors" OFF)
option(LONGPOLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LONGPOLE_STATIC "Link the C library in too, so that the binary runs on any Linux" OFF)

# Compiling each layer as one file is several times as fast from scratch, and slower after a small edit.
option(CMAKE_UNITY_BUILD "Compile each layer as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

# The one statement of which way layers depend; scripts/check-includes.sh reads it too.
add_layer(base LIBRARIES header_libraries ${UTF8PROC_LIBRARY})
add_layer(model USES base)
add_layer(net USES base LIBRARIES OpenSSL::SSL Threads::Threads)
add_layer(formats USES base)
add_layer(sources USES base net LIBRARIES ZLIB::ZLIB ${ZSTD_LIBRARY})
add_layer(runtimes USES base formats model LIBRARIES Threads::Threads)
add_layer(analysis USES base model)
add_layer(capture USES base model net formats sources runtimes analysis)
add_layer(output USES base model formats analysis LIBRARIES SQLite::SQLite3)
add_layer(recorder USES base model net formats sources runtimes analysis capture output)
add_layer(cli USES base model net formats sources runtimes analysis capture output recorder)
include(cmake/page.cmake)
target_compile_definitions(longpole_cli PUBLIC LONGPOLE_VERSION="${PROJECT_VERSION}")
# Those with flags or macros of their own, and the hot loops, whose inlining should not depend on neighbours.
set_source_files_properties(src/base/fmt_library.cpp src/base/pattern.cpp
                            src/cli/command_line.cpp src/recorder/config.cpp src/runtimes/go/request_tracer.cpp
                            src/runtimes/go/event_orderer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT LONGPOLE_SANITIZE)
  # These are mostly library templates and never hot; optimising them only slows the build.
  target_compile_options(longpole_net PRIVATE -O1)
  set_source_files_properties(src/base/pattern.cpp src/cli/command_line.cpp
                              src/recorder/config.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

add_executable(longpole src/cli/main.cpp)
target_link_libraries(longpole PRIVATE longpole_cli)
if(LONGPOLE_STATIC)
  target_link_options(longpole PRIVATE -static)
elseif(NOT LONGPOLE_SANITIZE)
  target_link_options(longpole PRIVATE -static-libstdc++ -static-libgcc)
endif()
install(TARGETS longpole)
add_subdirectory(packaging EXCLUDE_FROM_ALL)

if(LONGPOLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
