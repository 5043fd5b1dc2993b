#pragma once

#include <cstddef>
#include <new>

namespace clutch {

/// One thread's freed blocks of one size, which go back to the heap when the thread ends.
class SpareBlocks {
 public:
  void* take(std::size_t size) {
    if (!first_) return ::operator new(size);
    Spare* const taken = first_;
    first_ = taken->next;
    ++room_;
    return taken;
  }

  void give(void* block) noexcept {
    if (room_ == 0 && !open()) return ::operator delete(block);
    first_ = new (block) Spare{first_};
    --room_;
  }

 private:
  struct Spare {
    Spare* next;
  };

  /// On a thread's first call, makes room in the list and arranges its cleanup. Returns whether it
  /// did.
  bool open() noexcept;
  static void close_all(void* newest);

  Spare* first_ = nullptr;
  std::size_t room_ = 0;
  bool was_opened_ = false;
  /// The thread's list that was opened before this one.
  SpareBlocks* older_ = nullptr;
};

/// A base for a final class whose objects are created for every launch, and destroyed by the
/// hundred. It reuses their memory, because the heap caches only a few such blocks, and would take
/// a quarter of a launch's time.
template <class T>
class Recycled {
 public:
  static void* operator new(std::size_t size) { return spare_.take(size); }
  static void operator delete(void* block) noexcept { spare_.give(block); }

 private:
  friend T;
  Recycled() = default;

  static inline constinit thread_local SpareBlocks spare_;
};

}  // namespace clutch
