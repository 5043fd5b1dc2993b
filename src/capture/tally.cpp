#include "capture/tally.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <charconv>

#include "abi/compile_job.h"
#include "base/descriptor.h"
#include "base/error.h"

namespace clutch::capture {
namespace {

constexpr std::size_t key_digits = 16;
/// A key lies within this many slots of its first choice.
constexpr std::size_t most_attempts = 1024;

}  // namespace

Tally::Key Tally::key_of(std::string_view identity) {
  // Setting the top bit keeps both the key and its similar_to() from being zero.
  return key_named(content_hash(identity).substr(0, key_digits)) | Key{1} << 63;
}

std::string Tally::name_of(Key launch) { return format("{:016x}", launch); }

Tally::Key Tally::key_named(std::string_view name) {
  Key key = 0;
  const char* end = std::from_chars(name.begin(), name.end(), key, 16).ptr;
  require(name.size() == key_digits && end == name.end(), CL_INVALID_VALUE,
          "its name is not {} hexadecimal digits", key_digits);
  return key;
}

Tally::Tally(const Folder& folder, Use use) {
  const std::filesystem::path path = folder.path() / "counts";
  const bool counts = use == Use::counting;
  const int flags = O_CLOEXEC | O_NONBLOCK | (counts ? O_RDWR | O_CREAT : O_RDONLY);
  const Descriptor file(open(path.c_str(), flags, 0666));
  if (!file) fail_with_errno(path.c_str());
  // Allocate the blocks now. On a full disk, a store to a page with no block would kill the
  // program.
  errno = counts ? posix_fallocate(file.number(), 0, file_size) : 0;
  if (errno != 0) fail_with_errno(path.c_str());
  require(std::filesystem::file_size(path) == file_size, CL_INVALID_VALUE,
          "{} is damaged or cut short: it must have {} bytes", path.string(), file_size);
  void* table =
      mmap(nullptr, file_size, PROT_READ | (counts ? PROT_WRITE : 0), MAP_SHARED, file.number(), 0);
  if (table == MAP_FAILED) fail_with_errno(path.c_str());
  slots_ = {static_cast<Slot*>(table), file_size / sizeof(Slot)};
}

Tally::~Tally() { munmap(slots_.data(), file_size); }

std::uint64_t Tally::value(Key key) const {
  for (std::size_t attempt = 0; attempt < most_attempts && slot(key, attempt).key != 0; ++attempt) {
    if (slot(key, attempt).key == key) return slot(key, attempt).counter;
  }
  return 0;
}

Tally::Counter& Tally::operator[](Key key) {
  for (std::size_t attempt = 0; attempt < most_attempts; ++attempt) {
    Slot& tried = slot(key, attempt);
    Key owner = 0;
    if (tried.key.compare_exchange_strong(owner, key) || owner == key) return tried.counter;
  }
  fail(CL_OUT_OF_RESOURCES, "it has as many kernels as one capture can count");
}

}  // namespace clutch::capture
