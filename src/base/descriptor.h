#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace clutch {

/// Throws `errno` as a std::system_error.
[[noreturn]] void fail_with_errno(const char* action);

/// Owns a file descriptor. Its methods retry after a signal, and throw std::system_error.
class Descriptor {
 public:
  /// Takes what a call such as open() returned. A negative number makes an empty Descriptor.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }
  /// Throws an Error: CL_INVALID_VALUE if the number is not open.
  static Descriptor duplicate(int number);

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  void close() noexcept;
  /// Gives up ownership of the descriptor without closing it.
  void release() noexcept { number_ = -1; }

  /// Appends what one read gives. Returns false at the end of the file.
  bool read_some(std::string& bytes) const;
  std::string read_to_end() const;
  /// Returns fewer than `size` bytes only at the end of the file.
  std::string read_up_to(std::size_t size) const;
  void write(std::string_view bytes) const;
  void rewind() const;

 private:
  int number_;
};

}  // namespace clutch
