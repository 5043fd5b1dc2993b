#include "compiler/front_end/files.h"

#include <algorithm>

#include "compiler/build_error.h"
#include "compiler/embedded_files.h"

namespace clutch {
namespace {

std::string line_directive(llvm::StringRef name) {
  std::string directive = "#line 1 \"";
  llvm::raw_string_ostream(directive).write_escaped(name) << "\"\n";
  return directive;
}

/// Without a byte order mark, every other byte at the start is null.
bool is_utf16(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return true;
  const auto alternates = [](char one, char next) { return (one == '\0') != (next == '\0'); };
  constexpr std::size_t sample = 8;
  return text.size() > sample &&
         std::ranges::equal(text.substr(0, sample), text.substr(1, sample), alternates);
}

}  // namespace

std::string clean_text(std::string text) {
  if (is_utf16(text)) reject("the source is UTF-16 text; save it as UTF-8");
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
    if (at == 0 || std::string_view("\n;}\0", 4).find(text[at - 1]) != std::string_view::npos) {
      text.erase(at, mark.size());
    } else {
      ++at;
    }
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_file_system(
    const CompileJob& job, std::string_view source, llvm::IntrusiveRefCntPtr<DiskSnapshot> disk) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto add = [&](const llvm::Twine& path, llvm::StringRef text) {
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  };
  add(base_header_path,
      std::string("#pragma clang system_header\n").append(embedded::base_header()));
  add(prelude_path, embedded::prelude());
  add(source_path, line_directive(job.source_name).append(source));
  // Of two headers with one name the first stays, as the specification asks.
  for (const EmbeddedHeader& header : job.headers) {
    const std::string directory =
        header.name.starts_with('/') ? "" : program_directory + std::string("/");
    add(directory + header.name, line_directive(header.name) + clean_text(header.text));
  }
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(std::move(disk));
  files->pushOverlay(memory);
  return files;
}

std::size_t source_start(const CompileJob& job) { return line_directive(job.source_name).size(); }

}  // namespace clutch
