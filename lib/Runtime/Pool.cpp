// Blocks are whole allocations, so that an idle one can always be freed. Freeing may wait for the device, and is never
// done under the pool's lock.
#include "kern/Runtime/Pool.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Stream.h"

#include <algorithm>
#include <bit>

namespace kern::runtime {
namespace {

/// The pool holds at most twice the most that has been taken at once, or else this.
constexpr size_t kAlwaysKept = 4 << 20;
/// A search goes through all idle blocks.
constexpr size_t kMostIdle = 256;

/// Sizes that differ by under 1/256 mostly share one, so a length that creeps up seldom allocates.
size_t roundSize(size_t size) {
  size_t step = std::max<size_t>(std::bit_floor(size) >> 8, kScratchAlignment);
  return size > PTRDIFF_MAX ? size : std::max<size_t>((size + step - 1) / step, 1) * step;
}

} // namespace

Pool::Lease &Pool::Lease::operator=(Lease &&other) noexcept {
  std::swap(pool, other.pool);
  std::swap(onlyUser, other.onlyUser);
  block.swap(other.block);
  return *this;
}

/// The smallest that is no more than twice as large as needed.
Pool::Blocks::iterator Pool::findIdle(size_t size, const Stream &stream) {
  auto isClear = [&](const std::pair<Stream *, uint64_t> &use) {
    auto [user, ticket] = use;
    if (user != &stream && !user->hasFinished(ticket))
      user->poll();
    return user == &stream || user->hasFinished(ticket);
  };
  auto best = idle.end();
  for (auto block = idle.begin(); block != idle.end() && (best == idle.end() || best->size != size); ++block)
    if (block->size >= size && block->size / 2 <= size && (best == idle.end() || block->size < best->size) &&
        std::ranges::all_of(block->users, isClear))
      best = block;
  return best;
}

Pool::Lease Pool::take(size_t size, Stream &stream, Users users) {
  size = roundSize(size);
  Lease lease;
  lease.pool = this;
  lease.onlyUser = users == Users::ThisStream ? &stream : nullptr;
  {
    Blocks surplus;
    std::scoped_lock guard(lock);
    if (auto found = findIdle(size, stream); found != idle.end()) {
      idleBytes -= found->size;
      mostTaken = std::max(mostTaken, held - idleBytes);
      lease.block.splice(lease.block.end(), idle, found);
      return lease;
    }
    size_t limit = std::max(2 * std::max(mostTaken, held - idleBytes + size), kAlwaysKept);
    while (!idle.empty() && (held + size > limit || idle.size() > kMostIdle)) {
      held -= idle.back().size;
      idleBytes -= idle.back().size;
      surplus.splice(surplus.end(), idle, std::prev(idle.end()));
    }
  }
  std::unique_ptr<Memory> memory = allocateApart(size);
  std::scoped_lock guard(lock);
  lease.block.push_back({std::move(memory), size, {}});
  held += size;
  mostTaken = std::max(mostTaken, held - idleBytes);
  return lease;
}

void Pool::giveBack(Lease &lease) noexcept {
  std::scoped_lock guard(lock);
  Block &block = lease.block.front();
  block.users.clear();
  for (Stream *stream : lease.onlyUser ? std::span(&lease.onlyUser, 1) : std::span(streams))
    if (uint64_t ticket = stream->ticket(); !stream->hasFinished(ticket))
      block.users.emplace_back(stream, ticket);
  idleBytes += block.size;
  idle.splice(idle.begin(), lease.block);
}

std::unique_ptr<Memory> Pool::allocateApart(size_t size, Placement placement) {
  try {
    return backend.allocate(size, placement);
  } catch (const Error &error) {
    if (error.status != KERN_ERROR_OUT_OF_MEMORY || !trim())
      throw;
  }
  return backend.allocate(size, placement);
}

bool Pool::trim() {
  Blocks surplus;
  std::scoped_lock guard(lock);
  surplus.swap(idle);
  held -= std::exchange(idleBytes, 0);
  mostTaken = held;
  return !surplus.empty();
}

void Pool::enlist(Stream &stream) {
  std::scoped_lock guard(lock);
  streams.push_back(&stream);
}

void Pool::forget(Stream &stream) {
  std::scoped_lock guard(lock);
  std::erase(streams, &stream);
  for (Block &block : idle)
    std::erase_if(block.users, [&](const auto &use) { return use.first == &stream; });
}

} // namespace kern::runtime
