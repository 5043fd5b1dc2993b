#include "capture/recorder.h"

#include <algorithm>
#include <bit>

#include "base/align.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"

namespace clutch::capture {
namespace {

using Part = Folder::Part;

/// Contents leave 1/64 of the limit free, for the notes on what was left out.
constexpr std::uint64_t notes_share = 64;

/// The first four of a kernel's new launches are saved, and then the 16th, the 256th and so on.
bool is_sampled(std::uint64_t ordinal) {
  return ordinal <= 4 || (std::has_single_bit(ordinal) && std::countr_zero(ordinal) % 4 == 0);
}

template <class... Values>
void append(std::string& identity, const Values&... values) {
  (identity.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

struct Keys {
  Tally::Key kernel;
  /// Launches of one sort are alike enough that one can represent the others.
  Tally::Key sort;
  Tally::Key launch;
};

Keys keys_of(const LaunchRecord& launch) {
  std::string identity = launch.program + launch.kernel + '\0';
  const Tally::Key kernel = Tally::key_of(identity);

  // Ranges are sorted into classes by size, and each class spans a factor of eight.
  append(identity, launch.dimensions, std::bit_width(launch.items()) / 3);
  for (const ArgumentRecord& each : launch.arguments) {
    append(identity, each.kind, each.memory, each.sampler, each.image.channel_order,
           each.image.channel_type);
  }
  const Tally::Key sort = Tally::key_of(identity);

  append(identity, launch.offset, launch.global_size, launch.local_size);
  for (const ArgumentRecord& each : launch.arguments) {
    append(identity, each.offset, each.size, each.image.size, each.image.row_pitch);
    identity.append(each.value.begin(), each.value.end());
  }
  for (const MemoryRecord& memory : launch.memories) append(identity, memory.kind, memory.size);
  return {kernel, sort, Tally::key_of(identity)};
}

/// Ignores trailing zeros, which applications add to a binary as they would to NVIDIA's.
std::string name_of_binary(std::string_view binary) {
  return content_hash(binary.substr(0, binary.find_last_not_of('\0') + 1));
}

std::string size_text(std::uint64_t bytes) {
  return format("{:.1f} MiB", static_cast<double>(bytes) / mebibyte);
}

Recorder* start() noexcept {
  try {
    if (settings().capture_dir.empty()) return nullptr;
    auto* recorder = new Recorder(settings().capture_dir, settings().capture_limit);
    recorder_exists = true;
    return recorder;
  } catch (const std::exception& error) {
    warn("CLUTCH_CAPTURE captures nothing: {}", error.what());
    return nullptr;
  }
}

}  // namespace

Recorder* Recorder::instance() noexcept {
  static Recorder* const recorder = start();
  return recorder;
}

Recorder::Recorder(const std::filesystem::path& path, std::uint64_t limit)
    : folder_(Folder::create(path)),
      tally_(folder_, Tally::Use::counting),
      limit_(limit - std::min(limit, Tally::file_size)),
      bytes_written_(tally_[Tally::key_of("bytes")]) {}

std::string Recorder::save_build(const CompileJob& job, std::span<const IncludedFile> files,
                                 std::string_view binary) noexcept {
  try {
    std::string name = name_of_binary(binary);
    if (folder_.has(Part::programs, name) &&
        decode_program(folder_.read(Part::programs, name)).kind != ProgramRecord::Kind::binary) {
      return name;
    }
    using enum ProgramRecord::Kind;
    ProgramRecord program{.kind = job.is_spirv ? spirv : source,
                          .is_object = job.action == CompileJob::Action::compile,
                          .options = job.options};
    if (job.action == CompileJob::Action::link) {
      program.kind = link;
      for (const std::string& input : job.inputs) program.inputs.push_back(save_binary(input));
      // A link's output may be identical to one of its inputs, which has been saved already.
      if (std::ranges::count(program.inputs, name) > 0) return name;
      if (std::ranges::count(program.inputs, "") > 0) return {};
    } else {
      program.contents = save_contents(job.source);
    }
    for (const auto& [path, text] : job.headers) {
      program.headers.push_back({path, save_contents(text)});
    }
    save_files(files, program);
    write(Part::programs, name, encode(program));
    return name;
  } catch (...) {
    leave_out({}, "a program's source");
    return save_binary(binary);
  }
}

void Recorder::save_files(std::span<const IncludedFile> files, ProgramRecord& program) {
  const auto is_file = [](const IncludedFile& file) {
    return !file.hash.empty() && file.hash != IncludedFile::folder;
  };
  if (std::ranges::none_of(files, is_file)) return;
  program.directory = std::filesystem::current_path();
  for (const IncludedFile& file : files) {
    if (file.hash.empty()) continue;
    if (is_file(file) && !has_contents(file.hash)) {
      require(save_contents(read_file(file.path)) == file.hash, CL_INVALID_VALUE,
              "{} changed while it was compiled", file.path);
    }
    const FileRecord record{std::filesystem::absolute(file.path).lexically_normal(),
                            is_file(file) ? file.hash : ""};
    if (std::ranges::count(program.files, record) == 0) program.files.push_back(record);
  }
}

std::string Recorder::save_binary(std::string_view binary) noexcept {
  try {
    std::string name = name_of_binary(binary);
    if (folder_.has(Part::programs, name)) return name;
    const ProgramRecord program{.kind = ProgramRecord::Kind::binary,
                                .contents = save_contents(binary)};
    write(Part::programs, name, encode(program));
    return name;
  } catch (...) {
    leave_out({}, "a program");
    return {};
  }
}

std::optional<std::string> Recorder::count(const LaunchRecord& launch) {
  const Keys keys = keys_of(launch);
  // A sort's counter holds no count, but the key of the sort's latest saved launch.
  Tally::Counter& latest = tally_[keys.sort];
  if (tally_.value(keys.launch) == 0 && !is_sampled(++tally_[keys.kernel]) && latest != 0) {
    ++tally_[Tally::similar_to(latest)];
    return std::nullopt;
  }
  latest = keys.launch;
  ++tally_[keys.launch];
  {
    const std::lock_guard lock(mutex_);
    if (!met_.insert(keys.launch).second) return std::nullopt;
  }
  // Check the folder, because another process that chose the launch may not have saved it. It may
  // have been killed, or have had a lower limit.
  std::string name = Tally::name_of(keys.launch);
  if (folder_.has(Part::launches, name)) return std::nullopt;
  return name;
}

std::uint64_t Recorder::room() const {
  const std::uint64_t most = limit_ - limit_ / notes_share;
  return most - std::min<std::uint64_t>(most, bytes_written_);
}

void Recorder::require_room(std::uint64_t size) const {
  require(size <= room(), CL_OUT_OF_RESOURCES, "it needs {}, and CLUTCH_CAPTURE_LIMIT leaves {}",
          size_text(size), size_text(room()));
}

bool Recorder::has_contents(std::string_view hash) const {
  return folder_.has(Part::contents, hash);
}

std::string Recorder::save_contents(std::string_view bytes) {
  std::string hash = content_hash(bytes);
  if (has_contents(hash)) return hash;
  require_room(bytes.size());
  write(Part::contents, hash, bytes);
  return hash;
}

void Recorder::save_launch(const std::string& name, const LaunchRecord& launch) {
  write(Part::launches, name, encode(launch));
}

void Recorder::leave_out(const std::string& name, std::string_view what) noexcept {
  try {
    throw;
  } catch (const std::exception& reason) {
    if (!has_warned_.exchange(true) || logging(LogLevel::info)) {
      warn("the capture leaves out {}: {}", what, reason.what());
    }
    try {
      if (!name.empty()) write(Part::left_out, name, format("{}: {}", what, reason.what()));
    } catch (...) {
      report_exception("noting what the capture leaves out");
    }
  } catch (...) {
    report_exception("capturing");
  }
}

void Recorder::write(Part part, std::string_view name, std::string_view bytes) {
  try {
    require((bytes_written_ += bytes.size()) <= limit_, CL_OUT_OF_RESOURCES,
            "the capture has reached CLUTCH_CAPTURE_LIMIT");
    folder_.write(part, name, bytes);
  } catch (...) {
    bytes_written_ -= bytes.size();
    throw;
  }
}

}  // namespace clutch::capture
