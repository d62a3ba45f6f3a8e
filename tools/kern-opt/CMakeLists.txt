add_executable(kern-opt Main.cpp)
target_link_libraries(kern-opt PRIVATE kern-compiler)
