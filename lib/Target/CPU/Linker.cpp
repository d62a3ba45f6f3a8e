#include "kern/Target/Linker.h"

#include "lld/Common/Driver.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/ScopeExit.h"

#include <fcntl.h>
#include <future>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace mlir;

/// lld names Polly for link-time optimization, which kern never asks for. Debian ships it apart from LLVM.
[[gnu::weak]] void getPollyPluginInfo() {}

/// lld takes and gives files alone. It writes to a pipe here, because for a regular file LLVM makes a temporary one,
/// and installs signal handlers in the whole process to delete that.
FailureOr<std::string> kern::linkSharedObject(Location loc, StringRef object) {
  int file = memfd_create("kern", MFD_CLOEXEC);
  std::array ends = {-1, -1};
  llvm::scope_exit closeAll([&] { llvm::for_each(std::array{file, ends[0], ends[1]}, close); });
  if (file < 0 || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0 ||
      write(file, object.data(), object.size()) != std::ssize(object))
    return emitError(loc) << "cannot link: " << llvm::errnoAsErrorCode().message();

  std::string messages;
  std::future<int> status = std::async(std::launch::async, [&] {
    std::string input = "/proc/self/fd/" + std::to_string(file);
    std::string output = "/proc/self/fd/" + std::to_string(ends[1]);
    llvm::raw_string_ostream log(messages);
    // lld's state is global.
    static std::mutex mutex;
    std::scoped_lock lock(mutex);
    return lld::lldMain({"ld.lld", "-shared", "--threads=1", "-z", "norelro", input.c_str(), "-o", output.c_str()}, log,
                        log, {{lld::Gnu, &lld::elf::link}})
        .retCode;
  });
  // Waiting for the end of the pipe would hang if another thread forked meanwhile.
  std::string linked;
  std::array<char, 4096> block{};
  for (bool done = false; !done;) {
    done = status.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready;
    for (ssize_t count = 0; (count = read(ends[0], block.data(), block.size())) > 0;)
      linked.append(block.data(), count);
  }
  if (status.get() != 0)
    return emitError(loc) << "cannot link: " << messages;
  return linked;
}
