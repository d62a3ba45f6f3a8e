# The layers, in order: each uses only those before it.
add_subdirectory(ABI)
if(KERN_BUILD_COMPILER)
  add_subdirectory(Dialect)
endif()
