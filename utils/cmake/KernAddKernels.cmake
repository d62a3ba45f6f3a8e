# kern_add_kernels(NAME SOURCES file... TARGETS target... [OPTIONS flag...])
#
# Compiles kern IR at build time into NAME.kern, one artifact for all the targets, and NAME.h, which holds it and has a
# typed launcher for each entry. Whatever links the library NAME can include that header, and gets the runtime.
function(kern_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;TARGETS;OPTIONS")
  if(ARG_UNPARSED_ARGUMENTS OR NOT ARG_SOURCES OR NOT ARG_TARGETS OR NOT TARGET Kern::kern-translate)
    message(FATAL_ERROR "kern_add_kernels(NAME SOURCES file... TARGETS target... [OPTIONS flag...]) needs both lists, "
                        "and kern's component 'compiler'")
  endif()
  set(sources)
  foreach(source IN LISTS ARG_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    list(APPEND sources "${source}")
  endforeach()
  set(libraries ${sources})
  list(POP_BACK libraries main)
  list(TRANSFORM libraries PREPEND --library=)
  list(JOIN ARG_TARGETS , targets)

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${folder}/${name}.kern ${folder}/${name}.h
    COMMAND Kern::kern-translate ${main} ${libraries} --to-artifact --target=${targets} ${ARG_OPTIONS}
            -o ${folder}/${name}.kern
    COMMAND Kern::kern-translate ${folder}/${name}.kern --to-header --name=${name} -o ${folder}/${name}.h
    DEPENDS ${sources} $<TARGET_FILE:Kern::compiler>
    COMMENT "Compiling the kernels of ${name} for ${targets}"
    VERBATIM)
  add_library(${name} INTERFACE ${folder}/${name}.h)
  target_include_directories(${name} SYSTEM INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE Kern::runtime)
  set_target_properties(${name} PROPERTIES KERN_ARTIFACT ${folder}/${name}.kern)
endfunction()
