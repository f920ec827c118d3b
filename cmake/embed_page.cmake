# Run by page.cmake at build time, once esbuild has written the bundles.
file(READ ${web}/page.html html)
file(READ ${generated}/styles.css styles)
file(READ ${generated}/script.js script)
configure_file(${CMAKE_CURRENT_LIST_DIR}/page_assets.cpp.in ${generated}/page_assets.cpp @ONLY)
