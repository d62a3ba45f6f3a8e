kern_add_layer(Runtime LINK KernABI Threads::Threads ${CMAKE_DL_LIBS})

add_library(kern-runtime SHARED ${PROJECT_SOURCE_DIR}/lib/CAPI/Runtime.cpp)
target_link_libraries(kern-runtime PRIVATE KernRuntime)
# The pool's threads run until the process ends, so their code must stay mapped after dlclose.
target_link_options(kern-runtime PRIVATE LINKER:-z,nodelete)
kern_export_c_api(kern-runtime)
