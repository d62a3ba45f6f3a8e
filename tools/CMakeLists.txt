add_subdirectory(kern-run)
add_subdirectory(kern-opt)
add_subdirectory(kern-translate)
