# Archives are preferred, so that the binary can be copied to a host that has none of these.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Boost 1.81 REQUIRED)

add_library(header_libraries INTERFACE)
target_link_libraries(header_libraries INTERFACE Boost::headers)
foreach(header CLI/CLI.hpp fmt/format.h protozero/pbf_message.hpp rapidjson/writer.h toml++/toml.h)
  string(MAKE_C_IDENTIFIER "FOLDER_OF_${header}" folder)
  find_path(${folder} ${header} REQUIRED)
  target_include_directories(header_libraries SYSTEM INTERFACE ${${folder}})
endforeach()
