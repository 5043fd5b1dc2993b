#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <ranges>
#include <string_view>
#include <type_traits>

namespace clutch::api {

/// Holds the last three parameters of a clGet*Info call. Each method writes the whole answer, and
/// fails with CL_INVALID_VALUE if the caller's buffer is too small.
class InfoReply {
 public:
  InfoReply(std::size_t capacity, void* destination, std::size_t* size)
      : capacity_(capacity), destination_(destination), size_(size) {}

  /// Answers with one value. Pass as T the return type from the specification's table of queries.
  template <class T>
  void value(const std::type_identity_t<T>& answer) const {
    bytes(&answer, sizeof(T));  // NOLINT(bugprone-sizeof-expression): handles are pointers.
  }

  template <std::ranges::contiguous_range Range>
  void array(const Range& answer) const {
    const auto* first = std::ranges::data(answer);
    bytes(first, reinterpret_cast<const char*>(first + std::ranges::size(answer)) -
                     reinterpret_cast<const char*>(first));
  }

  /// Answers with a list that holds `answer` if `is_listed`, and is otherwise empty.
  void value_if(bool is_listed, cl_uint answer) const {
    bytes(&answer, is_listed ? sizeof answer : 0);
  }

  /// Answers with the string and its terminating zero.
  void string(std::string_view answer) const;
  void bytes(const void* answer, std::size_t size) const;

  /// The size of the caller's buffer, or zero if the caller asks only for the answer's size.
  std::size_t room() const { return destination_ ? capacity_ : 0; }

  /// Whether an answer has been given. This lets several functions try a query in turn.
  bool answered() const { return answered_; }

 private:
  std::size_t capacity_;
  void* destination_;
  std::size_t* size_;
  mutable bool answered_ = false;
};

[[noreturn]] void fail_unknown_query(cl_uint name);

}  // namespace clutch::api
