# The terms of what is linked come from the packages that were linked. docs/notices.md lists them.

# kern_ship_terms(NAME FILE [WHEEL_ONLY]) puts FILE in the wheel and in the installed package, if it exists.
function(kern_ship_terms name path)
  file(REAL_PATH ${path} path)
  install(FILES ${path} DESTINATION kern/licenses RENAME ${name}.txt COMPONENT python EXCLUDE_FROM_ALL OPTIONAL)
  if(NOT WHEEL_ONLY IN_LIST ARGN)
    install(FILES ${path} DESTINATION share/doc/kern/licenses RENAME ${name}.txt COMPONENT runtime OPTIONAL)
  endif()
endfunction()

kern_ship_terms(Apache-2.0 /usr/share/common-licenses/Apache-2.0)
foreach(package llvm-22 libclc-22 libflatbuffers-dev libxxhash-dev libzstd-dev zlib1g-dev libvulkan-dev
                opencl-c-headers)
  string(REGEX REPLACE "(1g)?-(22|dev)$" "" name ${package})
  kern_ship_terms(${name} /usr/share/doc/${package}/copyright)
endforeach()
kern_ship_terms(spirv-cross /usr/share/doc/libspirv-cross-c-shared-dev/copyright)
if(KERN_LIBDEVICE)
  cmake_path(GET KERN_LIBDEVICE PARENT_PATH folder)
  kern_ship_terms(libdevice ${folder}/../../EULA.txt)
endif()
