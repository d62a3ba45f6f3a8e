// Embeds the libdevice that CMake found, if any.
#include "kern/Library/Library.h"

#ifdef KERN_LIBDEVICE
// Not #embed: ccache knows that .incbin reads another file, but would serve a stale object for #embed.
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "kernLibdeviceBegin: .incbin \"" KERN_LIBDEVICE "\"\n"
    "kernLibdeviceEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char kernLibdeviceBegin[], kernLibdeviceEnd[];

std::string_view kern::library::libdevice() { return {kernLibdeviceBegin, kernLibdeviceEnd}; }
#else
std::string_view kern::library::libdevice() { return {}; }
#endif
