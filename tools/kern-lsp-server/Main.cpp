#include "kern-c/tools.h"

int main(int argc, char **argv) { return kern_lsp_server_main(argc, argv); }
