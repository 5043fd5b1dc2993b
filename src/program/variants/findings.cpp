// An entry is a run of 64-bit words. Each finding has a Header, and then the words of its example.
// Only the build of Clutch that wrote an entry reads it.

#include "program/variants/findings.h"

#include <cstring>

#include "base/format.h"
#include "base/settings.h"
#include "base/threads.h"
#include "program/build_cache.h"

namespace clutch {
namespace {

struct Header {
  std::uint64_t varying;
  std::uint64_t recipe;
  Sizes shape;
  std::uint64_t is_final;
  std::uint64_t words;
};

}  // namespace

std::string findings_key(const KernelCode& base, const std::string& identity_of_binary) {
  const DeviceProperties& device = base.module->device().properties();
  return content_hash(format("findings {} {} {} {} {} {}", build_id(), identity_of_binary,
                             base.info->name, device.name, device.compute_units,
                             device.driver_version));
}

std::vector<Finding> recall_findings(const std::string& key) {
  const std::optional<CompileResult> entry = BuildCache(settings().cache_dir).find(key);
  std::vector<Finding> findings;
  std::string_view rest = entry ? std::string_view(entry->binary) : "";
  for (Header header{}; rest.size() >= sizeof header;) {
    std::memcpy(&header, rest.data(), sizeof header);
    rest.remove_prefix(sizeof header);
    const std::size_t bytes = header.words * sizeof(std::uint64_t);
    if (header.words < Signature::integers_at || header.words > Signature::most_words ||
        bytes > rest.size() || header.recipe >= recipe_count) {
      return {};
    }
    std::vector<std::uint64_t> words(header.words);
    std::memcpy(words.data(), rest.data(), bytes);
    rest.remove_prefix(bytes);
    findings.push_back({{Signature(words), header.varying},
                        {static_cast<Recipe>(header.recipe), header.shape},
                        header.is_final != 0});
  }
  return findings;
}

void remember_findings(const std::string& key, const std::vector<Finding>& findings) {
  CompileResult entry{.status = CompileResult::Status::success};
  for (const auto& [pattern, leader, is_final] : findings) {
    const Signature::Words& words = pattern.example.words;
    const Header header{pattern.varying, static_cast<std::uint64_t>(leader.recipe), leader.shape,
                        is_final, words.size()};
    entry.binary.append(reinterpret_cast<const char*>(&header), sizeof header);
    entry.binary.append(reinterpret_cast<const char*>(words.data()),
                        words.size() * sizeof(std::uint64_t));
  }
  // A single thread writes the entries, so that the newest is written last.
  static JobQueue& writer = *new JobQueue(1);
  writer.post(
      [key, entry = std::move(entry)] { BuildCache(settings().cache_dir).store(key, entry); });
}

}  // namespace clutch
