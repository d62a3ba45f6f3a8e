# Read before project(). Chooses clang and lld where the caller has named no compiler, as in `pip install`.

# kern_missing(WHAT PACKAGE...) ends the configuration, and says what to install.
function(kern_missing what)
  list(JOIN ARGN " " packages)
  file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../debian-packages.txt all REGEX "^[^#]")
  list(JOIN all " " all)
  message(FATAL_ERROR "kern cannot find ${what} (Debian's ${packages}). This installs all that the build needs:\n"
                      "  sudo apt-get install --no-install-recommends ${all}\n"
                      "Debian 12 has LLVM 22 in bookworm-security; for other releases see https://apt.llvm.org.")
endfunction()

# kern_require(file|library|program VARIABLE NAME PACKAGE [OPTION...]) is find_file, and so on, for what must be there.
function(kern_require kind variable name package)
  cmake_language(CALL find_${kind} ${variable} ${name} ${ARGN})
  if(NOT ${variable})
    kern_missing(${name} ${package})
  endif()
endfunction()

# The compiler's sources need clang, so CC and CXX are passed over: pip's build sets them to whatever built Python.
if(KERN_BUILD_COMPILER)
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++)
  if(NOT CMAKE_C_COMPILER OR NOT CMAKE_CXX_COMPILER)
    kern_missing("clang 22" clang-22)
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-prog-name=ld.lld OUTPUT_VARIABLE linker
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS "${linker}")
    kern_missing("the linker lld" lld-22)
  endif()
  foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
  endforeach()
endif()
