/* CPU kernels for the runtime's tests, written by hand to the convention of ABI/Launch.h. */
#include <stdint.h>

typedef void (*Callback)(const void *context, const int64_t *box, const uint64_t *words);

/* Hands its box and its other words to the test's own function. */
void callBack(const int64_t *box, const uint64_t *words) {
  ((Callback)words[0])((const void *)words[1], box, words + 2);
}

/* Says which build of this file it is. */
void edition(const int64_t *box, const uint64_t *words) { *(int *)words[0] = EDITION; }
