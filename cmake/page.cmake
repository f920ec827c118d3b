# Bundles the report page of web/ with esbuild, and puts it into the output layer as generated/page_assets.cpp.
# A page on disk cannot load modules or style sheets, so each kind is joined into one text.
find_program(ESBUILD esbuild REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${web}/*.js ${web}/*.css ${web}/*.html)

add_custom_command(
  OUTPUT ${generated}/page_assets.cpp
  COMMAND ${ESBUILD} script=main.js styles=main.css --bundle --format=esm --charset=utf8 --log-level=error
          --outdir=${generated}
  COMMAND ${CMAKE_COMMAND} -Dweb=${web} -Dgenerated=${generated} -P ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  WORKING_DIRECTORY ${web}
  DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake ${CMAKE_CURRENT_LIST_DIR}/page_assets.cpp.in)
target_sources(longpole_output PRIVATE ${generated}/page_assets.cpp)
set_source_files_properties(${generated}/page_assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                                    COMPILE_OPTIONS -Wno-overlength-strings)
