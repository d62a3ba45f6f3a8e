add_subdirectory(kern-run)
