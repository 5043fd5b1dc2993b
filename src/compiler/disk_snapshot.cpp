#include "compiler/disk_snapshot.h"

using namespace llvm;

namespace clutch {
namespace {

class SnapshotFile final : public vfs::File {
 public:
  SnapshotFile(vfs::Status status, const MemoryBuffer& contents)
      : status_(std::move(status)), contents_(contents) {}

  ErrorOr<vfs::Status> status() override { return status_; }
  std::error_code close() override { return {}; }

  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, std::int64_t /*size*/,
                                                   bool /*terminated*/,
                                                   bool /*is_volatile*/) override {
    return MemoryBuffer::getMemBufferCopy(contents_.getBuffer(), name);
  }

 private:
  vfs::Status status_;
  const MemoryBuffer& contents_;
};

}  // namespace

std::vector<IncludedFile> DiskSnapshot::files() const {
  std::vector<IncludedFile> files;
  for (const auto& [path, entry] : entries_) {
    if (path.starts_with(memory_root)) continue;
    const char* without_contents = entry.status ? IncludedFile::folder : "";
    files.push_back(
        {path, entry.contents ? content_hash(entry.contents->getBuffer()) : without_contents});
  }
  return files;
}

ErrorOr<vfs::Status> DiskSnapshot::status(const Twine& path) { return entry_at(path).status; }

ErrorOr<std::unique_ptr<vfs::File>> DiskSnapshot::openFileForRead(const Twine& path) {
  const Entry& entry = entry_at(path);
  if (!entry.status) return entry.status.getError();
  if (!entry.contents) return std::errc::is_a_directory;
  return std::make_unique<SnapshotFile>(*entry.status, *entry.contents);
}

/// A working folder that has been removed has no name, and LLVM cannot do without one.
ErrorOr<std::string> DiskSnapshot::getCurrentWorkingDirectory() const {
  const ErrorOr<std::string> name = ProxyFileSystem::getCurrentWorkingDirectory();
  return name ? *name : memory_root.str();
}

const DiskSnapshot::Entry& DiskSnapshot::entry_at(const Twine& path) {
  const auto [place, is_new] = entries_.try_emplace(path.str());
  if (is_new && !place->first.starts_with(memory_root)) place->second = read(place->first);
  return place->second;
}

DiskSnapshot::Entry DiskSnapshot::read(const std::string& path) {
  const ErrorOr<vfs::Status> status = ProxyFileSystem::status(path);
  // A folder that cannot be searched hides its files, and does not end the search for a header.
  if (!status) return {};
  if (status->isDirectory()) return {status};
  // A file that is mapped, or read up to an earlier size, could be torn by a later write.
  auto contents = MemoryBuffer::getFileAsStream(path);
  if (!contents) return {contents.getError()};
  return {vfs::Status::copyWithNewSize(*status, (*contents)->getBufferSize()),
          std::move(*contents)};
}

}  // namespace clutch
