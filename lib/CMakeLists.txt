# The layers, in order: each uses only those before it.
add_subdirectory(ABI)
add_subdirectory(Runtime)
if(KERN_BUILD_COMPILER)
  add_subdirectory(Dialect)
  add_subdirectory(Library)
endif()
