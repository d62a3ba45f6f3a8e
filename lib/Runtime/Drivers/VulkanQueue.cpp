// Turns launches, copies, fills and events into commands on a device's timeline.
#include "VulkanQueue.h"

#include "VulkanCode.h"
#include "kern/Runtime/Error.h"

#include <cstring>

namespace kern::runtime::vulkan {
namespace {

constexpr size_t kHalfBytes = 2 << 20;
constexpr uint32_t kQueriesInPool = 64;
/// The limit of vkCmdUpdateBuffer.
constexpr size_t kMaxUpdateBytes = 65536;
/// Work on this many threads or bytes takes far longer than a submission, so nothing is gained by gathering it.
constexpr uint64_t kManyThreads = 1 << 20;
constexpr uint64_t kManyBytes = 16 << 20;

void recordCopy(const Api &api, VkCommandBuffer batch, Place destination, Place source, size_t size) {
  VkBufferCopy region{.srcOffset = source.offset, .dstOffset = destination.offset, .size = size};
  api.vkCmdCopyBuffer(batch, source.buffer, destination.buffer, 1, &region);
}

/// The host waits for most copies, so each ends its batch.
Ticket queueCopy(const Api &api, Timeline &timeline, Place destination, Place source, size_t size) {
  return timeline.add(/*endsBatch=*/true,
                      [&](VkCommandBuffer batch) { recordCopy(api, batch, destination, source, size); });
}

class VulkanEvent : public Event {
public:
  explicit VulkanEvent(Context &context) : context(context), query(context.queries.take()) {}
  ~VulkanEvent() override {
    if (Visit visit(std::nothrow); visit)
      context.queries.giveBack(query);
  }

  void record() {
    ticket = context.timeline.add(/*endsBatch=*/true, [&](VkCommandBuffer batch) {
      context.connection.api.vkCmdResetQueryPool(batch, query.pool, query.index, 1);
      context.connection.api.vkCmdWriteTimestamp(batch, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query.pool, query.index);
    });
  }

  [[nodiscard]] bool done() const override {
    Visit visit;
    return context.timeline.hasReached(ticket);
  }
  void wait() const override {
    Visit visit;
    context.timeline.wait(ticket);
  }
  /// The clock may wrap, so the tickets say which event came first.
  [[nodiscard]] double secondsSince(const Event &start) const override {
    const auto &earlier = static_cast<const VulkanEvent &>(start);
    if (earlier.ticket > ticket)
      return -earlier.secondsSince(*this);
    Visit visit;
    uint64_t ticks = (timestamp() - earlier.timestamp()) & (UINT64_MAX >> (64 - context.adapter.timestampBits));
    return static_cast<double>(ticks) * context.adapter.properties.limits.timestampPeriod / 1e9;
  }

  Ticket ticket = 0;

private:
  [[nodiscard]] uint64_t timestamp() const {
    uint64_t ticks = 0;
    check(context.connection.api.vkGetQueryPoolResults(context.connection.device, query.pool, query.index, 1,
                                                       sizeof(ticks), &ticks, sizeof(ticks),
                                                       VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read a timestamp");
    return ticks;
  }

  Context &context;
  Queries::Query query;
};

class VulkanQueue : public Queue {
public:
  explicit VulkanQueue(Context &context) : context(context) {}

  void launch(const Dispatch &dispatch) override {
    Visit visit;
    const auto &code = static_cast<const VulkanCode &>(dispatch.code);
    Tiling tiling(dispatch, context.adapter.gridLimits);
    VkPipeline pipeline = code.pipeline(dispatch.kernel, tiling.group, dispatch.sharedBytes);
    words.resize(size_t{2} * dispatch.kernel.rank);
    words.insert(words.end(), dispatch.words, dispatch.words + dispatch.kernel.wordCount);
    std::span<const std::byte> arguments = std::as_bytes(std::span(words));
    bool arePushed = words.size() <= kMaxPushedWords;
    if (!arePushed)
      reserveScratch(arguments.size());
    std::span<const std::byte> pushed = arePushed ? arguments : std::as_bytes(std::span(&scratch->address, 1));

    tiling.forEachGrid(words.data(), [&](const Size &grid) {
      bool isLong = grid[0] * grid[1] * grid[2] >= kManyThreads / (tiling.group[0] * tiling.group[1] * tiling.group[2]);
      last = timeline.add(isLong, [&](VkCommandBuffer batch) {
        if (!arePushed)
          writeScratch(batch, arguments);
        api.vkCmdBindPipeline(batch, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        api.vkCmdPushConstants(batch, code.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, pushed.size(), pushed.data());
        api.vkCmdDispatch(batch, grid[0], grid[1], grid[2]);
      });
    });
  }

  void copyToDevice(void *destination, const void *source, size_t size) override {
    Visit visit;
    Place place = locate(destination, size, "copy to");
    std::optional<Place> pinned = context.allocator.find(Placement::Mapped, source, size);
    last = pinned ? queueCopy(api, timeline, place, *pinned, size)
                  : context.staging.upload(place, static_cast<const char *>(source), size);
  }

  void copyToHost(void *destination, const void *source, size_t size) override {
    Visit visit;
    Place place = locate(source, size, "copy from");
    std::optional<Place> pinned = context.allocator.find(Placement::Mapped, destination, size);
    last = pinned ? queueCopy(api, timeline, *pinned, place, size)
                  : context.staging.download(static_cast<char *>(destination), place, size);
  }

  void fill(void *destination, std::span<const uint8_t> pattern, size_t count) override {
    Visit visit;
    size_t size = pattern.size() * count;
    Place place = locate(destination, size, "fill");
    if (sizeof(uint32_t) % pattern.size() == 0)
      fillWords(place, pattern, size);
    else
      fillByDoubling(place, pattern, size);
  }

  std::unique_ptr<Event> record() override {
    Visit visit;
    auto event = std::make_unique<VulkanEvent>(context);
    event->record();
    last = event->ticket;
    return event;
  }

  /// The timeline already puts later commands after the event.
  void waitFor(const Event &event) override {
    Visit visit;
    last = std::max(last, static_cast<const VulkanEvent &>(event).ticket);
  }

  void finish() override {
    Visit visit;
    try {
      timeline.wait(last);
    } catch (const Error &) {
      timeline.drain(); // The caller may now destroy the code of earlier work.
      throw;
    }
  }

private:
  Place locate(const void *address, size_t size, const char *action) {
    std::optional<Place> place = context.allocator.find(Placement::Device, address, size);
    if (!place)
      fail(KERN_ERROR_LAUNCH, "cannot ", action, " ", counted(size, "byte", "bytes"),
           " at an address where no buffer of the device holds that many");
    return *place;
  }

  void reserveScratch(size_t size) {
    if (!scratch || scratch->size < size)
      scratch = context.allocator.allocate(std::max<size_t>(std::bit_ceil(size), 4096), Placement::Device);
  }

  /// The bytes are a multiple of 4, and travel in the batch. Commands never overlap, so one buffer serves them all.
  void writeScratch(VkCommandBuffer batch, std::span<const std::byte> bytes) {
    for (size_t done = 0; done < bytes.size(); done += kMaxUpdateBytes)
      api.vkCmdUpdateBuffer(batch, scratch->place.buffer, scratch->place.offset + done,
                            std::min(kMaxUpdateBytes, bytes.size() - done), &bytes[done]);
    timeline.separate(batch);
  }

  /// vkCmdFillBuffer writes only aligned words. The bytes on either side of those are copied from one more.
  void fillWords(Place start, std::span<const uint8_t> pattern, size_t size) {
    size_t head = std::min(-start.offset % sizeof(uint32_t), size);
    size_t tail = (size - head) % sizeof(uint32_t);
    size_t middle = size - head - tail;
    std::array<uint8_t, sizeof(uint32_t)> word{};
    for (size_t byte = 0; byte < word.size(); ++byte)
      word[(start.offset + byte) % word.size()] = pattern[byte % pattern.size()];
    if (middle != size)
      reserveScratch(word.size());
    last = timeline.add(size >= kManyBytes, [&](VkCommandBuffer batch) {
      if (middle != size)
        writeScratch(batch, std::as_bytes(std::span(word)));
      if (head != 0)
        recordCopy(api, batch, start, scratch->place + start.offset % word.size(), head);
      if (middle != 0)
        api.vkCmdFillBuffer(batch, start.buffer, start.offset + head, middle, std::bit_cast<uint32_t>(word));
      if (tail != 0)
        recordCopy(api, batch, start + head + middle, scratch->place, tail);
    });
  }

  void fillByDoubling(Place start, std::span<const uint8_t> pattern, size_t size) {
    size_t seedBytes = std::min(size, std::max<size_t>(4096 / pattern.size(), 1) * pattern.size());
    words.resize((seedBytes + sizeof(uint64_t) - 1) / sizeof(uint64_t));
    std::span<std::byte> seed = std::as_writable_bytes(std::span(words));
    for (size_t done = 0; done < seedBytes; done += pattern.size())
      std::memcpy(&seed[done], pattern.data(), pattern.size());
    reserveScratch(seed.size());
    last = timeline.add(size >= kManyBytes, [&](VkCommandBuffer batch) {
      writeScratch(batch, seed);
      recordCopy(api, batch, start, scratch->place, seedBytes);
      for (size_t done = seedBytes; done < size; done *= 2) {
        timeline.separate(batch);
        recordCopy(api, batch, start + done, start, std::min(done, size - done));
      }
    });
  }

  Context &context;
  const Api &api = context.connection.api;
  Timeline &timeline = context.timeline;
  Ticket last = 0;
  std::vector<uint64_t> words;         ///< A launch's box and words, or the start of a fill.
  std::unique_ptr<Allocation> scratch; ///< The same on the device, where needed.
};

} // namespace

Staging::Half &Staging::halfFor(size_t offset) {
  Half &half = halves[offset / kHalfBytes % halves.size()];
  if (!half.memory)
    half.memory = allocator.allocate(kHalfBytes, Placement::Mapped);
  return half;
}

Ticket Staging::upload(Place destination, const char *source, size_t size) {
  std::scoped_lock held(lock);
  Ticket last = 0;
  for (size_t done = 0; done < size; done += kHalfBytes) {
    size_t length = std::min(kHalfBytes, size - done);
    Half &half = halfFor(done);
    timeline.wait(half.busyUntil);
    std::memcpy(half.memory->host, source + done, length);
    last = half.busyUntil = queueCopy(api, timeline, destination + done, half.memory->place, length);
  }
  return last;
}

Ticket Staging::download(char *destination, Place source, size_t size) {
  std::scoped_lock held(lock);
  Ticket last = 0;
  auto request = [&](size_t offset) {
    Half &half = halfFor(offset);
    last = half.busyUntil =
        queueCopy(api, timeline, half.memory->place, source + offset, std::min(kHalfBytes, size - offset));
  };
  request(0);
  for (size_t done = 0; done < size; done += kHalfBytes) {
    if (size - done > kHalfBytes)
      request(done + kHalfBytes);
    Half &half = halfFor(done);
    timeline.wait(half.busyUntil);
    std::memcpy(destination + done, half.memory->host, std::min(kHalfBytes, size - done));
  }
  return last;
}

Queries::Query Queries::take() {
  std::scoped_lock held(lock);
  if (unused.empty()) {
    decltype(pools)::value_type pool(connection);
    VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                               .queryType = VK_QUERY_TYPE_TIMESTAMP,
                               .queryCount = kQueriesInPool};
    check(pool.make(connection.api.vkCreateQueryPool, &info), "create an event");
    unused.reserve(std::bit_ceil((pools.size() + 1) * kQueriesInPool)); // So that giveBack need not allocate.
    pools.push_back(std::move(pool));
    for (uint32_t index = 0; index < kQueriesInPool; ++index)
      unused.push_back({pools.back(), index});
  }
  Query query = unused.back();
  unused.pop_back();
  return query;
}

void Queries::giveBack(Query query) noexcept {
  std::scoped_lock held(lock);
  unused.push_back(query);
}

std::unique_ptr<Queue> makeQueue(Context &context) { return std::make_unique<VulkanQueue>(context); }

} // namespace kern::runtime::vulkan
