#include "base/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace clutch {

void fail_with_errno(const char* action) {
  throw std::system_error(errno, std::generic_category(), action);
}

Descriptor Descriptor::duplicate(int number) {
  Descriptor copy(fcntl(number, F_DUPFD_CLOEXEC, 0));
  require(copy || errno != EBADF, CL_INVALID_VALUE, "file descriptor {} is not open", number);
  require(bool(copy), CL_OUT_OF_HOST_MEMORY, "the process has too many open files");
  return copy;
}

void Descriptor::close() noexcept {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

bool Descriptor::read_some(std::string& bytes) const {
  std::array<char, 16384> chunk;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(number_, chunk.data(), chunk.size()));
  if (count < 0) fail_with_errno("read");
  bytes.append(chunk.data(), count);
  return count > 0;
}

std::string Descriptor::read_to_end() const {
  std::string bytes;
  for (bool more = true; more;) more = read_some(bytes);
  return bytes;
}

std::string Descriptor::read_up_to(std::size_t size) const {
  std::string bytes(size, '\0');
  for (std::size_t filled = 0; filled < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(number_, &bytes[filled], size - filled));
    if (count < 0) fail_with_errno("read");
    if (count == 0) bytes.resize(filled);
    filled += count;
  }
  return bytes;
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (count < 0) fail_with_errno("write");
    bytes.remove_prefix(count);
  }
}

void Descriptor::rewind() const {
  if (::lseek(number_, 0, SEEK_SET) < 0) fail_with_errno("lseek");
}

}  // namespace clutch
