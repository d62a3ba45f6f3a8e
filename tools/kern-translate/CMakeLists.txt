add_executable(kern-translate Main.cpp)
target_link_libraries(kern-translate PRIVATE kern-compiler)
