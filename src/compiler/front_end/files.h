#pragma once

#include <string>
#include <string_view>

#include "abi/compile_job.h"
#include "compiler/disk_snapshot.h"

/// The files that Clang sees.
namespace clutch {

// These exist only in memory. Embedded headers lie beside the source, so they are found first.
constexpr const char* system_directory = "/<clutch>/include";
constexpr const char* base_header_path = "/<clutch>/include/opencl-c-base.h";
constexpr const char* prelude_path = "/<clutch>/include/prelude.h";
constexpr const char* program_directory = "/<clutch>/program";
constexpr const char* source_path = "/<clutch>/program/<source>";

/// Removes the byte order marks of joined files, and final nulls. Rejects UTF-16.
std::string clean_text(std::string text);

/// Lays `source`, the job's embedded headers and the compiler's own headers over `disk`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_file_system(
    const CompileJob& job, std::string_view source, llvm::IntrusiveRefCntPtr<DiskSnapshot> disk);

/// The offset of the source in the file at `source_path`, which begins with the source's name.
std::size_t source_start(const CompileJob& job);

}  // namespace clutch
