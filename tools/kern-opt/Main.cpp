#include "kern-c/tools.h"

int main(int argc, char **argv) { return kern_opt_main(argc, argv); }
