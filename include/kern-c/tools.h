/* The whole of kern-opt, kern-translate and kern-lsp-server, so that LLVM ships once, in libkern-compiler. Each is a
 * `main`: it prints, may exit, and is called once in a process. */
#ifndef KERN_C_TOOLS_H
#define KERN_C_TOOLS_H

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

int kern_opt_main(int argc, char **argv);
int kern_translate_main(int argc, char **argv);
int kern_lsp_server_main(int argc, char **argv);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
