if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# Joining two fields' loads into a wide one stalls it behind the narrow stores that have just filled them.
add_compile_options(-fno-tree-slp-vectorize)
add_link_options(-Wl,--gc-sections)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # So that its answers equal x86-64's, where a char is signed and a product is rounded before it is added.
  add_compile_options(-fsigned-char -ffp-contract=off -Wno-psabi)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees overlaps that are not there in std::string's operator+ (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()
if(LONGPOLE_WERROR)
  add_compile_options(-Werror)
endif()

# These three use Clang. RapidJSON 1.1 has a template that is never used and that a recent Clang refuses, unless parsing
# is delayed.
if(LONGPOLE_SANITIZE OR LONGPOLE_FUZZ OR LONGPOLE_SANITIZE_THREADS)
  add_compile_options(-DLONGPOLE_NO_FORCED_INLINING -fdelayed-template-parsing -w)
endif()
if(LONGPOLE_SANITIZE OR LONGPOLE_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                      -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/ignored.txt)
  add_link_options(-fsanitize=address,undefined)
endif()
if(LONGPOLE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0")
  # The default linker takes over a minute on so many unoptimised sections.
  add_link_options(-fuse-ld=gold)
elseif(LONGPOLE_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
  add_compile_options(-fsanitize=fuzzer-no-link)
elseif(LONGPOLE_SANITIZE_THREADS)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()
