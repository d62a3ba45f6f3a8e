/* The kern runtime: loads artifacts and launches their kernels. Link with libkern-runtime, which needs no compiler.
 *
 * Every function may be called from any thread, on any handle that no other thread is destroying. None exits or writes
 * to stderr. No pointer may be null unless its function says so, but every kern_*_destroy accepts null. Strings end
 * with NUL. A function that fails leaves its results as they were. */
#ifndef KERN_C_RUNTIME_H
#define KERN_C_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rises when a release adds to this header. Nothing in it is ever taken away or changed. */
#define KERN_RUNTIME_API_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The release, such as "0.1.0". A program that also compiles must check that kern_compiler_version gives the same. */
const char *kern_runtime_version(void);

/* Errors */

typedef enum kern_status {
  KERN_OK = 0,
  KERN_DEFERRED = 1,            /* Nothing ran: the launch needs a variant that `defer-general` left out. */
  KERN_ERROR_ARTIFACT = 2,      /* The artifact is damaged, too new, or for another target. */
  KERN_ERROR_DEVICE = 3,        /* The device is unknown or absent, or its driver failed. */
  KERN_ERROR_OUT_OF_MEMORY = 4, /* The device works on. */
  KERN_ERROR_LAUNCH = 5,        /* The entry, extents or arguments are wrong. */
  KERN_ERROR_KERNEL = 6,        /* Queued work failed a bounds check or an assertion. The device works on. */
  KERN_INTERRUPTED = 7,         /* kern_stream_interrupt ended the launch. */
  KERN_UNSUPPORTED = 8,         /* Nothing ran: the device has no way to do this. */
  KERN_ERROR_CACHE = 9          /* The disk cache cannot be written. */
} kern_status;

/* Why the latest call on this thread that did not return KERN_OK failed. It lives until the next such call. */
const char *kern_last_error(void);

/* Devices. They and their strings live as long as the process. */

typedef struct kern_device kern_device;

/* The kinds of device that kern knows, present or not: "cpu", "cuda" and so on. Null after the last. */
const char *kern_known_kind(size_t index);

/* Counts the devices of one kind. If there are none it fails, and says why. */
kern_status kern_device_count(const char *kind, size_t *count);

/* Finds a device by its kind, with ":N" for the Nth, counted from 0. If `name` is null or empty, it is the one that the
 * environment variable KERN_DEVICE names, else the fastest present. */
kern_status kern_device_find(const char *name, kern_device **device);

/* Later versions may add fields at the end. */
typedef struct kern_device_info {
  const char *id;          /* Its name for kern_device_find, such as "cuda:0". */
  const char *kind;        /* "cuda" */
  const char *model;       /* What its maker calls it. */
  uint32_t compute_units;  /* The threads that kern uses on a CPU; the multiprocessors of a GPU. */
  uint32_t warp_size;      /* The threads that run together. */
  uint32_t max_group_size; /* In threads. */
  bool shares_host_memory; /* A view may lie at any host address, and work has finished once it is queued. */
  uint64_t shared_bytes;   /* The most that the shared arrays of one group may take. */
  uint64_t local_bytes;    /* The most that the local arrays of one thread may take. */
} kern_device_info;

const kern_device_info *kern_device_describe(const kern_device *device);

/* Whether the device has a feature, such as "f64". No device has one that kern does not know. */
bool kern_device_supports(const kern_device *device, const char *feature);

/* In bytes: what this process holds in the device's buffers and its pool, pinned ones apart; what is free; and what it
 * has in all. */
kern_status kern_device_memory(kern_device *device, uint64_t *used, uint64_t *available, uint64_t *total);

/* The value of the compiler's `target` option that suits the device best, such as "x86-64-v3" or "sm_90". */
const char *kern_device_target(const kern_device *device);

/* Waits for the device's queued work, other libraries' too if it can, so that memory may be given back to its owner. It
 * reports no failure. */
void kern_device_finish(kern_device *device);

/* Whether `address` is in memory that some library has allocated on the device. Only CUDA can tell. */
bool kern_device_holds(kern_device *device, const void *address);

/* Streams. The work of one stream runs in order. The CPU finishes each piece before the call that queues it returns. */

typedef struct kern_stream kern_stream;

/* The stream that all users of the device share. Destroying it does nothing. */
kern_status kern_device_default_stream(kern_device *device, kern_stream **stream);

kern_status kern_stream_create(kern_device *device, kern_stream **stream);

/* Waits as kern_stream_synchronize does, drops any error, and frees the stream. */
void kern_stream_destroy(kern_stream *stream);

/* Waits for the stream's work, hands over what its kernels printed, and reports the first of them that failed. A
 * failure is reported once; what that kernel and later work wrote is unspecified. */
kern_status kern_stream_synchronize(kern_stream *stream);

/* Receives `size` bytes of whole lines, on the thread that waits. It may call the runtime. */
typedef void (*kern_printer)(const char *text, size_t size, void *context);

/* Sends what the stream's kernels print to `printer`; if that is null, to stdout, as at first. `context` may be null.
 */
void kern_stream_set_printer(kern_stream *stream, kern_printer printer, void *context);

/* Ends the launch that the stream is running on the CPU or the debug device, if there is one, even within a loop that
 * never ends. That launch returns KERN_INTERRUPTED, what it wrote is unspecified, and the stream works on. A signal
 * handler may call this. It sends SIGURG to the threads that run the kernel, and handles that signal from then on; a
 * thread that launches must not block it. */
void kern_stream_interrupt(kern_stream *stream);

/* The stream's CUstream on CUDA, and otherwise null. */
void *kern_stream_native(const kern_stream *stream);

/* Each orders the stream with another library's CUstream, and waits for neither. The first holds back the stream's
 * later work until what is queued on `native` has finished, and the second does the reverse. They need CUDA. */
kern_status kern_stream_wait_native(kern_stream *stream, void *native);
kern_status kern_stream_signal_native(kern_stream *stream, void *native);

/* Events. An event happens when the work queued before it has finished. It never reports a kernel's failure. */

typedef struct kern_event kern_event;

kern_status kern_event_record(kern_stream *stream, kern_event **event);
void kern_event_destroy(kern_event *event);

/* Does not wait. */
kern_status kern_event_done(const kern_event *event, bool *done);

/* Waits for two events of one device, and gives the time from the first to the second. */
kern_status kern_event_seconds(const kern_event *start, const kern_event *end, double *seconds);

/* Holds back the stream's later work until `event` has happened. If it is another device's, the call itself waits. */
kern_status kern_stream_wait_event(kern_stream *stream, const kern_event *event);

/* Memory. An address on a device may come from a buffer or from another library; on the CPU it is any host address.
 * Where a size or count is 0, addresses may be null. */

typedef struct kern_buffer kern_buffer;

/* Allocates `size` bytes, not initialized, aligned to 64 bytes or more. */
kern_status kern_buffer_create(kern_device *device, size_t size, kern_buffer **buffer);

/* Takes a buffer from the device's pool, which also holds the scratch of programs. Earlier work on the stream may still
 * be using its memory, so another stream must wait for this one before it uses the buffer. */
kern_status kern_buffer_create_pooled(kern_stream *stream, size_t size, kern_buffer **buffer);

/* Frees what the device's pool keeps for later, which may wait for queued work. Running out of memory does so too. */
void kern_device_trim(kern_device *device);

/* Allocates host memory that the device copies to and from fastest: page-locked, where it has such. */
kern_status kern_buffer_create_pinned(kern_device *device, size_t size, kern_buffer **buffer);

/* Work that is already queued may still be using the buffer; the call waits for it, unless the buffer is pooled. */
void kern_buffer_destroy(kern_buffer *buffer);

/* The address on the device, or on the host if the buffer is pinned. */
void *kern_buffer_address(const kern_buffer *buffer);

/* Whether the buffer held only zeros when it was made, so that clearing it would be wasted work. */
bool kern_buffer_zeroed(const kern_buffer *buffer);

/* Copies in stream order, and has finished with `source` when it returns. */
kern_status kern_copy_to_device(kern_stream *stream, void *destination, const void *source, size_t size);

/* Copies in stream order, then waits as kern_stream_synchronize does. */
kern_status kern_copy_to_host(kern_stream *stream, void *destination, const void *source, size_t size);

/* These two only queue the copy, so the host memory is in use until the stream has reached it. They may still wait,
 * unless that memory is a pinned buffer of the device. */
kern_status kern_queue_copy_to_device(kern_stream *stream, void *destination, const void *source, size_t size);
kern_status kern_queue_copy_to_host(kern_stream *stream, void *destination, const void *source, size_t size);

/* Copies between any two devices, in the order of both streams. The ranges must not overlap. Between CUDA devices it is
 * queued. Otherwise it goes through the host, and waits for `source_stream` as kern_stream_synchronize does. */
kern_status kern_copy_between(kern_stream *destination_stream, void *destination, kern_stream *source_stream,
                              const void *source, size_t size);

/* Queues `count` copies of the `size` bytes at the host address `pattern`, which is read only during the call. */
kern_status kern_fill(kern_stream *stream, void *destination, const void *pattern, size_t size, size_t count);

/* Artifacts. An artifact holds machine code, so open only those that you would trust as a shared library. */

typedef struct kern_artifact kern_artifact;

typedef enum kern_scalar {
  KERN_BOOL = 0,
  KERN_I8 = 1,
  KERN_I16 = 2,
  KERN_I32 = 3,
  KERN_I64 = 4,
  KERN_U8 = 5,
  KERN_U16 = 6,
  KERN_U32 = 7,
  KERN_U64 = 8,
  KERN_F16 = 9,
  KERN_F32 = 10,
  KERN_F64 = 11,
  KERN_RECORD = 12 /* A struct, as the element of a view. */
} kern_scalar;

/* Something to launch. Later versions may add fields at the end. */
typedef struct kern_entry_info {
  const char *name;
  size_t rank; /* The axes of a kernel's index space, 1 to 3; 0 for a program. */
  size_t parameter_count;
  const int64_t
      *group_shape; /* With explicit groups, the threads along each axis, and the extents count groups. Else null. */
} kern_entry_info;

/* Later versions may add fields at the end. */
typedef struct kern_parameter_info {
  const char *name;
  const char *type;    /* In the dialect's syntax. */
  kern_scalar scalar;  /* The type of a number, or of a view's elements. */
  bool is_view;        /* The fields below describe a view. */
  bool written;        /* A launch may store through it. */
  size_t rank;         /* 0 to 8 */
  size_t element_size; /* In bytes. */
} kern_parameter_info;

/* Copies and checks `size` bytes that the compiler wrote. It needs no device. */
kern_status kern_artifact_open(const void *bytes, size_t size, kern_artifact **artifact);

/* Frees the artifact, with the strings and descriptions that it gave out. Modules loaded from it work on. */
void kern_artifact_destroy(kern_artifact *artifact);

/* The kind of device that it runs on, and the least target that the device must have. Of several, these are the first.
 */
const char *kern_artifact_kind(const kern_artifact *artifact);
const char *kern_artifact_target(const kern_artifact *artifact);

/* Whether one of its targets suits the device. kern_module_load takes the best that does. */
bool kern_artifact_suits(const kern_artifact *artifact, const kern_device *device);

/* The value of the compiler's option `note`; empty if there was none. */
const char *kern_artifact_note(const kern_artifact *artifact);

/* Each gives null for an index past the last. */
const kern_entry_info *kern_artifact_entry(const kern_artifact *artifact, size_t entry);
const kern_parameter_info *kern_artifact_parameter(const kern_artifact *artifact, size_t entry, size_t parameter);

/* The index of the entry called `name`. */
kern_status kern_artifact_find(const kern_artifact *artifact, const char *name, size_t *entry);

/* The disk cache, which processes share. It keeps bytes under a key, to which it adds the identity of the compiler
 * beside this library. So a key is the source and the options, with a target other than "host". */

/* Calls `receive` once and returns true if the cache has an undamaged entry for the key. */
bool kern_cache_find(const void *key, size_t key_size, void (*receive)(const void *bytes, size_t size, void *context),
                     void *context);

/* A failure costs only the entry. */
kern_status kern_cache_store(const void *key, size_t key_size, const void *bytes, size_t size);

/* Modules and launches. A module is an artifact loaded on one device. Modules of equal artifacts share their code. */

typedef struct kern_module kern_module;

kern_status kern_module_load(kern_device *device, const kern_artifact *artifact, kern_module **module);

/* Work that is already queued goes on, and its failures and printed lines still reach the next wait. */
void kern_module_destroy(kern_module *module);

typedef struct kern_view {
  void *address;          /* Of the element whose indices are all 0, on the device. May be null if there is none. */
  const int64_t *extents; /* `rank` of them, slowest axis first. */
  const int64_t *strides; /* `rank` of them, in bytes; null if the view is dense, in C order. */
  size_t rank;            /* 0 to 8 */
  size_t element_size;    /* In bytes; read for KERN_RECORD alone. */
  kern_scalar scalar;     /* The type of the elements. */
  bool read_only;         /* Refuse a launch that may store through it. */
} kern_view;

typedef enum kern_argument_kind {
  KERN_ARGUMENT_SIGNED = 0, /* A bool is the integer 0 or 1. */
  KERN_ARGUMENT_UNSIGNED = 1,
  KERN_ARGUMENT_FLOAT = 2,
  KERN_ARGUMENT_VIEW = 3
} kern_argument_kind;

/* A number is converted to its parameter's type: rounded once for a float, and exactly or not at all for the others. */
typedef struct kern_argument {
  kern_argument_kind kind; /* Which member of `as` is set. */
  union {
    int64_t i64;
    uint64_t u64;
    double f64;
    kern_view view;
  } as;
} kern_argument;

/* Checks the arguments, and queues the entry with that index in the module's artifact. A kernel takes its `rank`
 * extents, slowest axis first; a program takes none. Both arrays are read only during the call, and may be null if
 * they are empty. An extent of 0 launches nothing. */
kern_status kern_launch(kern_stream *stream, const kern_module *module, size_t entry, const int64_t *extents,
                        size_t rank, const kern_argument *arguments, size_t argument_count);

/* Queues c = alpha * a @ b + beta * c through cuBLAS, at full precision. The views have two axes and one type, and `c`
 * overlaps neither of the others. It is KERN_UNSUPPORTED without CUDA or cuBLAS, for types other than floats, for an
 * extent of 0 or past 2^31 - 1, and unless each view is dense along one axis and steps forward along the other. */
kern_status kern_gemm(kern_stream *stream, double alpha, const kern_view *a, const kern_view *b, double beta,
                      const kern_view *c);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
