#include "program/build_cache.h"

#include <chrono>
#include <filesystem>

#include "support/catch.h"
#include "support/process.h"

namespace clutch {
namespace {

namespace fs = std::filesystem;

struct CacheFolder {
  /// Keys with one first digit compete for the same sixteenth of the limit.
  static std::string key(char last) { return std::string(31, 'a') + last; }
  fs::path entry(char last) const { return root / "a" / key(last); }

  test::TemporaryFolder folder;
  fs::path root = folder.path() / "not yet/made";
  BuildCache cache{root, std::uint64_t{16} * 2500};
  CompileResult result{.status = CompileResult::Status::success,
                       .log = "a warning",
                       .binary = std::string(1000, 'b')};
};

TEST_CASE_METHOD(CacheFolder, "A cache entry comes back as it was, and is private") {
  CHECK_FALSE(cache.find(key('0')));
  cache.store(key('0'), result);
  CHECK(encode(cache.find(key('0')).value_or(CompileResult{})) == encode(result));
  CHECK(fs::status(root).permissions() == fs::perms::owner_all);
  CHECK(fs::status(entry('0')).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE_METHOD(CacheFolder, "A damaged cache entry is a miss, and can be replaced") {
  cache.store(key('0'), result);
  std::string bytes = test::read_file(entry('0'));
  SECTION("empty") { bytes.clear(); }
  SECTION("cut short") { bytes.pop_back(); }
  SECTION("altered") { bytes[bytes.size() / 2] = 'c'; }
  test::write_file(entry('0'), bytes);
  CHECK_FALSE(cache.find(key('0')));
  cache.store(key('0'), result);
  CHECK(cache.find(key('0')));
}

TEST_CASE_METHOD(CacheFolder, "A full cache drops the entry unused for longest, and nothing else") {
  test::write_file(root / "a/notes.txt", std::string(5000, 'n'));
  for (const char last : {'0', '1'}) {
    cache.store(key(last), result);
    fs::last_write_time(entry(last), fs::last_write_time(entry(last)) - std::chrono::hours(1));
  }
  CHECK(cache.find(key('0')));
  cache.store(key('2'), result);
  CHECK(cache.find(key('0')));
  CHECK_FALSE(cache.find(key('1')));
  CHECK(cache.find(key('2')));
  CHECK(fs::exists(root / "a/notes.txt"));
}

TEST_CASE_METHOD(CacheFolder, "A cache of many small entries stays close to its limit") {
  constexpr std::uint64_t limit = 4 * mebibyte;
  const BuildCache large(root, 16 * limit);
  for (int index = 0; index < 5000; ++index) {
    large.store(content_hash(std::to_string(index)).replace(0, 1, "a"), result);
  }
  CHECK(large.usage().entries < 4200);
  CHECK(large.usage().bytes > limit * 0.99);
  CHECK(large.usage().bytes < limit * 1.02);
}

TEST_CASE_METHOD(CacheFolder, "Finding an entry that was just used writes nothing to the disk") {
  cache.store(key('0'), result);
  const fs::file_time_type used = fs::last_write_time(entry('0')) - std::chrono::seconds(5);
  fs::last_write_time(entry('0'), used);
  CHECK(cache.find(key('0')));
  CHECK(fs::last_write_time(entry('0')) == used);
}

}  // namespace
}  // namespace clutch
