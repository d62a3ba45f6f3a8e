#include "kern-c/tools.h"

int main(int argc, char **argv) { return kern_translate_main(argc, argv); }
