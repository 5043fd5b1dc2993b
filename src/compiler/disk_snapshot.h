#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <vector>

#include "abi/compile_job.h"

namespace clutch {

/// The source, its embedded headers and Clutch's own headers lie under this path, in memory only.
constexpr llvm::StringLiteral memory_root = "/<clutch>";

/// The disk as one compilation sees it. Each path is looked at once, and keeps that answer whatever
/// happens on the disk later. So `files()` describes exactly what the compilation depended on.
class DiskSnapshot final : public llvm::vfs::ProxyFileSystem {
 public:
  DiskSnapshot() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  /// Every path that was asked about, including those at which there was nothing.
  std::vector<IncludedFile> files() const;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return bool(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override;

 private:
  struct Entry {
    llvm::ErrorOr<llvm::vfs::Status> status = std::errc::no_such_file_or_directory;
    /// Null for a folder, and where `status` is an error.
    std::unique_ptr<llvm::MemoryBuffer> contents = nullptr;
  };

  const Entry& entry_at(const llvm::Twine& path);
  Entry read(const std::string& path);

  std::map<std::string, Entry> entries_;
};

}  // namespace clutch
