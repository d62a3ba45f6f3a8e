# kern_add_layer(NAME [MLIR] [LINK target...])
#
# Makes the static library KernNAME from every .cpp file under lib/NAME. A layer marked MLIR gets LLVM's headers, the
# generated headers and the shared precompiled header.
function(kern_add_layer name)
  cmake_parse_arguments(ARG "MLIR" "" "LINK" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/${name}/*.cpp)
  add_library(Kern${name} STATIC ${sources})
  target_link_libraries(Kern${name} PUBLIC ${ARG_LINK})
  if(ARG_MLIR)
    kern_use_mlir(Kern${name})
  endif()
endfunction()

# kern_export_c_api(TARGET)
#
# Hides every symbol of a shared library but kern_*. An exported LLVM would clash with that of a driver or of Numba.
function(kern_export_c_api target)
  set(script ${PROJECT_SOURCE_DIR}/lib/CAPI/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
endfunction()
