/* The kern compiler: source and options go in; code and diagnostics come out. Link with libkern-compiler.
 * Every function may be called from any thread. None prints or exits. fork waits for the compilations in progress. */
#ifndef KERN_C_COMPILER_H
#define KERN_C_COMPILER_H

#include <stddef.h>

/* Rises when a release adds to this header. Nothing in it is ever taken away or changed. */
#define KERN_COMPILER_API_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The release, such as "0.1.0". Its artifacts need a runtime that is no older. */
const char *kern_compiler_version(void);

/* One option. Both strings end with NUL, and are read only during the call.
 *
 *   target         "host" (the default), "x86-64-v3", "sm_90", "vulkan-f64" and so on; see kern_device_target.
 *                  An artifact can have several, with commas between them.
 *   emit           "artifact" (the default), "ptx", "llvm", "assembly", "spirv", "opencl-c", "glsl" or "msl"; "code"
 *                  for whichever of assembly, PTX, OpenCL C and SPIR-V the target has; or "ir" for the IR after
 *                  `stage`, as text.
 *   stage          "generic" (the default), "concrete", "gpu", "llvm", or a stage's flag in kern-opt, such as
 *                  "kern-insert-checks". The "kern-" may be left out.
 *   kernel         Compile only this kernel or instance. The artifact's entry has the same name.
 *   program        Compile only this program.
 *   rank           The axes of the index space, "1" to "3", if `kernel` names a generic kernel or a gpu.func.
 *   argument       The type of the next argument, in the dialect's syntax, of a generic kernel or program: "f32",
 *                  "si64", "!kern.weak" for a float literal, "!kern.view<?x?xui8>". Otherwise it is ignored.
 *   fast-math      "true" or "false", for every kernel; by default each kernel decides.
 *   checks         "true" or "false", likewise.
 *   group-size     The threads in a group, "256", or along each of its axes, "8,32". It is the shape of a generic
 *                  kernel with explicit groups, and for one without them a hint that changes no result.
 *   defer-general  "true" leaves out the general variant of each kernel. A launch that needs one then does nothing, and
 *                  returns KERN_DEFERRED.
 *   library        More IR, as text, whose ops stand before the source's: an embedder's intrinsics and remap rules. It
 *                  may be repeated. Diagnostics call the first "<library 1>", unless it has locations of its own.
 *   note           Any text, which the artifact keeps for kern_artifact_note. */
typedef struct kern_option {
  const char *name;
  const char *value;
} kern_option;

/* The result of one call of kern_compile. */
typedef struct kern_compilation kern_compilation;

/* Compiles `size` bytes of kern IR or upstream's, as text or bytecode. Diagnostics call the source `name`. The result
 * is never null, and the caller frees it with kern_compilation_destroy. */
kern_compilation *kern_compile(const void *source, size_t size, const char *name, const kern_option *options,
                               size_t option_count);

/* The output, with its length in `*size`, or null if compiling failed. It lives as long as `compilation`. */
const void *kern_compilation_output(const kern_compilation *compilation, size_t *size);

/* The errors and warnings as lines of text; empty if there were none. It lives as long as `compilation`. */
const char *kern_compilation_diagnostics(const kern_compilation *compilation);

/* A place in the source, or in the file that the source's locations name. Lines and columns count from 1. */
typedef struct kern_place {
  const char *file; /* Empty if there is no place. */
  unsigned line;    /* 0 if it is not known. */
  unsigned column;  /* Likewise. */
} kern_place;

/* One function in a chain of calls. The struct may grow at its end, so it is only ever reached through a pointer. */
typedef struct kern_frame {
  const char *function;               /* Empty if it is not known. */
  kern_place place;                   /* Within the function: the next call, or the fault itself. */
  size_t parameter_count;             /* The length of the next two. */
  const char *const *parameter_names; /* As the function declares them. */
  const char *const *parameter_types; /* What it was specialized for, such as "f32", "View[u8, 2 axes]" or "3". */
  size_t omitted;                     /* How many calls are left out between this one and the next. */
} kern_frame;

typedef enum kern_severity { KERN_SEVERITY_ERROR, KERN_SEVERITY_WARNING, KERN_SEVERITY_NOTE } kern_severity;

/* An error, a warning, or a note on the one before. Like kern_frame, it may grow at its end. */
typedef struct kern_diagnostic {
  kern_severity severity;
  const char *message; /* Without the place. */
  kern_place place;
  size_t frame_count;              /* May be 0. */
  const kern_frame *const *frames; /* The calls that lead to `place`, outermost first. */
} kern_diagnostic;

/* The diagnostic numbered `index`, from 0, or null past the last. It and its strings live as long as `compilation`. */
const kern_diagnostic *kern_compilation_diagnostic(const kern_compilation *compilation, size_t index);

/* `compilation` may be null. */
void kern_compilation_destroy(kern_compilation *compilation);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
