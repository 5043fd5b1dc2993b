#pragma once

#include <string>

namespace clutch {

/// A vendor's library, opened at run time. It is never closed, because such libraries start
/// threads.
class SharedLibrary {
 public:
  /// Throws an Error with the dynamic loader's reason.
  explicit SharedLibrary(const std::string& name);

  /// The function of that name, or null.
  template <class FunctionPointer>
  FunctionPointer find(const char* symbol) const {
    return reinterpret_cast<FunctionPointer>(address(symbol));
  }

 private:
  void* address(const char* symbol) const;

  void* handle_;
};

}  // namespace clutch
