// The disk cache.
#include "Support.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sys/resource.h>
#include <thread>

namespace kern::test {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
protected:
  Cache() {
    setenv("KERN_CACHE_DIR", folder.c_str(), 1);
    unsetenv("KERN_CACHE_SIZE");
  }
  ~Cache() override { fs::remove_all(folder); }

  static kern_status store(const std::string &key, const std::string &value) {
    return kern_cache_store(key.data(), key.size(), value.data(), value.size());
  }

  static std::optional<std::string> find(const std::string &key) {
    std::string value;
    auto receive = [](const void *bytes, size_t size, void *context) {
      static_cast<std::string *>(context)->assign(static_cast<const char *>(bytes), size);
    };
    return kern_cache_find(key.data(), key.size(), receive, &value) ? std::optional(value) : std::nullopt;
  }

  [[nodiscard]] std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(folder))
      if (entry.is_regular_file())
        found.push_back(entry);
    return found;
  }

  fs::path folder = fs::path(testing::TempDir()) / ("kern ünï " + std::to_string(getpid()));
};

TEST_F(Cache, KeepsAnyBytesUnderAnyKey) {
  const std::string bytes("a\0\r\n\xff", 5);
  EXPECT_EQ(find(bytes), std::nullopt);
  must(store(bytes, bytes));
  must(store("a", ""));
  EXPECT_EQ(find(bytes), bytes);
  EXPECT_EQ(find("a"), "");
}

TEST_F(Cache, DamageIsAMissAndHeals) {
  must(store("key", "value"));
  fs::path file = files().at(0);
  for (size_t size : {12, 7, 0}) {
    fs::resize_file(file, size);
    EXPECT_EQ(find("key"), std::nullopt);
    must(store("key", "value"));
    EXPECT_EQ(find("key"), "value");
  }
  must(store("other", "thing"));
  fs::copy_file(files().at(files().at(0) == file ? 1 : 0), file, fs::copy_options::overwrite_existing);
  EXPECT_EQ(find("key"), std::nullopt);
}

TEST_F(Cache, StaysWithinItsSizeAndKeepsWhatIsUsed) {
  setenv("KERN_CACHE_SIZE", "1", 1);
  must(store("used", "often"));
  fs::path strangers = files().at(0).replace_filename("notes.txt");
  fs::path leftover = files().at(0) += ".123";
  std::ofstream(strangers) << "mine";
  std::ofstream(leftover) << "half";
  for (int turn = 0; turn < 400; ++turn) {
    // The clock of files is coarse, so the others are aged by hand.
    for (const fs::path &file : files())
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(1));
    ASSERT_EQ(find("used"), "often");
    must(store(std::to_string(turn), std::string(10'000, 'x')));
  }
  size_t total = 0;
  for (const fs::path &file : files())
    total += fs::file_size(file);
  EXPECT_GT(total, 1U << 19);
  EXPECT_LT(total, 1U << 20);
  EXPECT_TRUE(fs::exists(strangers));
  EXPECT_FALSE(fs::exists(leftover));
}

TEST_F(Cache, SaysWhyItCannotWrite) {
  EXPECT_TRUE(inChild([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    return failsWith(store("key", std::string(200, 'x')), KERN_ERROR_CACHE, "File too large") && files().empty();
  }));
  fs::remove_all(folder);
  std::ofstream(folder) << "in the way";
  EXPECT_TRUE(failsWith(store("key", "value"), KERN_ERROR_CACHE, folder.string() + ": Not a directory"));
  setenv("KERN_CACHE_SIZE", "1G", 1);
  EXPECT_EQ(find("key"), std::nullopt);
  EXPECT_TRUE(failsWith(store("key", "value"), KERN_ERROR_CACHE, "a number of MiB, but is '1G'"));
}

TEST_F(Cache, AnEntryThatCannotFitPushesOutNoOther) {
  setenv("KERN_CACHE_SIZE", "1", 1);
  must(store("small", "value"));
  for (int key = 0; key < 200; ++key)
    must(store(std::to_string(key), std::string(100'000, 'x')));
  EXPECT_EQ(find("small"), "value");
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Cache, ASizeOf0TurnsItOff) {
  setenv("KERN_CACHE_SIZE", "0", 1);
  must(store("key", "value"));
  EXPECT_FALSE(fs::exists(folder));
}

TEST_F(Cache, WritersThatRaceLeaveOnlyWholeEntries) {
  setenv("KERN_CACHE_SIZE", "1", 1);
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([] {
      for (int turn = 0; turn < 200; ++turn) {
        std::string key = std::to_string(turn % 50);
        std::string value(30'000, key.back());
        EXPECT_EQ(store(key, value), KERN_OK) << kern_last_error();
        EXPECT_EQ(find(key).value_or(value), value);
      }
    });
}

} // namespace
} // namespace kern::test
