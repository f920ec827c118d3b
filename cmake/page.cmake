# Puts the report page of web/ into the output layer, as the source file generated/page_assets.cpp.
#
# A page on disk cannot load modules, so they are joined into one, without their imports. The names at the top
# level of all modules must therefore differ, and only main.js may run anything as it loads.
set(page_folder ${PROJECT_SOURCE_DIR}/web)
file(GLOB_RECURSE page_modules CONFIGURE_DEPENDS ${page_folder}/*.js)
file(GLOB page_styles CONFIGURE_DEPENDS ${page_folder}/styles/*.css)
list(REMOVE_ITEM page_modules ${page_folder}/main.js)
list(APPEND page_modules ${page_folder}/main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_modules} ${page_styles} ${page_folder}/page.html)

# Each file is a literal of its own, since compilers need not take long ones.
function(append_page_files marker)
  set(literals "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND literals ")page\";\n  page += R\"page(${text}")
  endforeach()
  string(REPLACE "${marker}" "${literals})page\";\n  page += R\"page(" joined "${page_html}")
  set(page_html "${joined}" PARENT_SCOPE)
endfunction()

file(READ ${page_folder}/page.html page_html)
string(REPLACE "@DATA@" ")page\";\n  return page;\n}\n\nstd::string page_after_data() {\n  std::string page = R\"page("
               page_html "${page_html}")
append_page_files(@STYLES@ ${page_styles})
append_page_files(@MODULES@ ${page_modules})

set(page_source ${PROJECT_BINARY_DIR}/generated/page_assets.cpp)
file(WRITE ${page_source}.new
     "#include \"output/page/page_assets.h\"\n\nnamespace longpole {\n\nstd::string page_before_data() {\n"
     "  std::string page = R\"page(${page_html})page\";\n  return page;\n}\n\n}  // namespace longpole\n")
file(COPY_FILE ${page_source}.new ${page_source} ONLY_IF_DIFFERENT)
target_sources(longpole_output PRIVATE ${page_source})
set_source_files_properties(${page_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
