add_executable(kern-lsp-server Main.cpp)
target_link_libraries(kern-lsp-server PRIVATE kern-compiler)
