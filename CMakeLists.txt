cmake_minimum_required(VERSION 3.22)
project(longpole VERSION 0.2.0 LANGUAGES CXX)

option(LONGPOLE_TESTS "Build the tests" OFF)
option(LONGPOLE_WERROR "Treat warnings as errors" OFF)
option(LONGPOLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LONGPOLE_STATIC "Link the C library in too, so that the binary runs on any Linux" OFF)

# Compiling each folder as one file is several times as fast as compiling its files one by one.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
# Faster still from scratch, and slower after a small edit. CI, the linter and the sanitizers use it.
option(LONGPOLE_WHOLE_LAYERS "Compile each layer as one file, with all its subfolders" OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

# The one statement of which way layers depend; scripts/check-includes.sh reads it too.
add_layer(base LIBRARIES header_libraries ${UTF8PROC_LIBRARY})
add_layer(model USES base)
add_layer(net USES base LIBRARIES OpenSSL::SSL ${BOOST_URL_LIBRARY} Threads::Threads)
add_layer(formats USES base)
add_layer(io USES base LIBRARIES ZLIB::ZLIB ${ZSTD_LIBRARY} Threads::Threads)
add_layer(host USES base model)
add_layer(recording USES base model formats io host)
add_layer(paths USES base model)
add_layer(runtimes USES base model net formats io host recording paths)
add_layer(analysis USES base model)
add_layer(queries USES base model net formats io host recording runtimes analysis)
add_layer(output USES base model formats analysis LIBRARIES SQLite::SQLite3)
add_layer(recorder USES base model net formats io host recording runtimes analysis queries output)
add_layer(cli USES base model net formats io host recording runtimes analysis queries output recorder)
include(cmake/page.cmake)
target_compile_definitions(longpole_cli PUBLIC LONGPOLE_VERSION="${PROJECT_VERSION}")
# Those with flags or macros of their own, and the hot loops, whose inlining should not depend on neighbours.
set_source_files_properties(src/base/fmt_library.cpp src/base/pattern.cpp
                            src/cli/command_line.cpp src/recorder/config.cpp src/runtimes/go/requests/request_tracer.cpp
                            src/runtimes/go/order/event_orderer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# A few compares on an event's type are predicted better than one jump through a table.
set_source_files_properties(src/runtimes/go/requests/request_tracer.cpp src/runtimes/go/order/event_orderer.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-jump-tables)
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
