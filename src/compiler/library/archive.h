#pragma once

#include <cstdint>

/// A builtin archive holds a library's bitcode in small modules, one for the overloads of each
/// name, so that a build reads only what it calls. It is made and read by one build of Clutch.
///
/// It is a 32-bit count, that many ArchiveEntry in order of name, and the bytes that they name.
namespace clutch {

struct ArchiveSpan {
  std::uint32_t offset;
  std::uint32_t size;
};

struct ArchiveEntry {
  ArchiveSpan symbol;
  /// The module that defines the symbol, and declares whatever that uses.
  ArchiveSpan bitcode;
};

}  // namespace clutch
