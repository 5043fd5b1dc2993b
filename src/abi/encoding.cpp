// Encodes jobs, results and program binaries as CBOR.
//
// A program binary is `magic`, one byte of format version, the content_hash() of the rest, and a
// CBOR map. A result is the size of its binary, the binary itself, and a CBOR map. The binary stays
// outside that map because the CBOR parser would read it a byte at a time, at every cached build.
// For the same reason, a binary's map starts with its bitcode, which this file reads by hand.
//
// A json tree allocates even to destroy itself, and is left broken if a small allocation fails. So
// every tree lives within a MustNotFail.

#include <fstream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "abi/fields.h"
#include "base/error.h"
#include "base/reserve.h"

namespace clutch {
namespace {

using nlohmann::json;

constexpr std::string_view magic = "\177CLUTCH";
constexpr std::uint8_t format_version = 1;
constexpr std::size_t checksum_size = 32;
constexpr std::size_t header_size = magic.size() + 1 + checksum_size;

template <class T>
constexpr bool is_vector = false;
template <class T>
constexpr bool is_vector<std::vector<T>> = true;

template <class T>
constexpr bool is_record = std::is_class_v<T> && !std::ranges::range<T>;

/// Fields of these types are omitted when they have their default. There are many such records, and
/// only the build that wrote them reads them, so the reader has the same defaults.
template <class T>
constexpr bool omits_defaults = std::is_same_v<T, KernelInfo> || std::is_same_v<T, ArgumentInfo>;

// Strings are encoded as bytes, because source text and logs need not be UTF-8.
template <class T>
json to_tree(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return json::binary({value.begin(), value.end()});
  } else if constexpr (is_vector<T>) {
    json tree = json::array();
    for (const auto& element : value) tree.push_back(to_tree(element));
    return tree;
  } else if constexpr (is_record<T>) {
    json tree = json::object();
    const auto write = [&]<class Field>(const char* name, Field T::* member) {
      if constexpr (omits_defaults<T> && std::is_scalar_v<Field>) {
        if (value.*member == T{}.*member) return;
      }
      tree[name] = to_tree(value.*member);
    };
    fields(write, &value);
    return tree;
  } else {
    return value;
  }
}

template <class T>
void from_tree(const json& tree, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value.assign(tree.get_binary().begin(), tree.get_binary().end());
  } else if constexpr (is_vector<T>) {
    for (const json& element : tree) from_tree(element, value.emplace_back());
  } else if constexpr (is_record<T>) {
    const auto& map = tree.get_ref<const json::object_t&>();
    const auto read = [&](const char* name, auto member) {
      if (const auto found = map.find(name); found != map.end()) {
        from_tree(found->second, value.*member);
      }
    };
    fields(read, &value);
  } else {
    tree.get_to(value);
  }
}

std::string to_bytes(const json& tree) {
  std::string bytes;
  json::to_cbor(tree, bytes);
  return bytes;
}

template <class T>
T decode(std::string_view bytes, std::string_view what) {
  const MustNotFail must_not_fail;
  try {
    T value;
    from_tree(json::from_cbor(bytes), value);
    return value;
  } catch (const json::exception& error) {
    fail(CL_INVALID_BINARY, "{} is damaged: {}", what, error.what());
  }
}

/// Returns the first bytes of a CBOR map entry whose value is a byte string with a 64-bit length.
std::string long_entry_start(std::string_view name) { return to_bytes(name) + '\x5B'; }

std::string long_entry(std::string_view name, std::string_view bytes) {
  std::string entry = long_entry_start(name);
  for (int shift = 56; shift >= 0; shift -= 8) entry += static_cast<char>(bytes.size() >> shift);
  return entry.append(bytes);
}

/// Removes such an entry from the start of `entries`, if it is there, and returns its value.
std::optional<std::string_view> take_long_entry(std::string_view name, std::string_view& entries) {
  const std::string start = long_entry_start(name);
  if (!entries.starts_with(start)) return std::nullopt;
  std::uint64_t size = 0;
  const std::string_view length = entries.substr(start.size(), sizeof size);
  for (const unsigned char byte : length) size = size << 8 | byte;
  entries.remove_prefix(start.size() + length.size());
  require(size < entries.size(), CL_INVALID_BINARY, "the binary's {} is cut short", name);
  const std::string_view bytes = entries.substr(0, size);
  entries.remove_prefix(size);
  return bytes;
}

std::string read_cpu_features() {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    if (line.starts_with("flags") || line.starts_with("Features")) return line;
  }
  return {};
}

/// Identifies this host's CPU features, because code for the CPU uses every feature of the host
/// that compiled it.
std::string host_id(const Target& target) {
  if (target.family != TargetFamily::cpu) return {};
  static const std::string& id = *new std::string(content_hash(read_cpu_features()));
  return id;
}

std::string_view checked_payload(std::string_view bytes) {
  require(bytes.size() > header_size && bytes.starts_with(magic), CL_INVALID_BINARY,
          "the {} bytes are not a Clutch program binary", bytes.size());
  const auto version = static_cast<std::uint8_t>(bytes[magic.size()]);
  require(version == format_version, CL_INVALID_BINARY,
          "the binary has format version {}, and this release reads version {}", version,
          format_version);
  const std::string_view checksum = bytes.substr(magic.size() + 1, checksum_size);
  std::string_view payload = bytes.substr(header_size);
  if (content_hash(payload) == checksum) return payload;
  // Try again without trailing zeros. Applications add one because NVIDIA's binaries are text, and
  // no payload ends with a zero.
  while (payload.ends_with('\0')) payload.remove_suffix(1);
  require(content_hash(payload) == checksum, CL_INVALID_BINARY,
          "the binary is damaged or cut short: its checksum is wrong");
  return payload;
}

}  // namespace

std::string encode(const CompileJob& job) {
  const MustNotFail must_not_fail;
  json tree = to_tree(job);
  tree["host"] = host_id(job.target);
  return to_bytes(tree);
}

std::string encode(const CompileResult& result) {
  const MustNotFail must_not_fail;
  const std::uint64_t size = result.binary.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + result.binary +
         to_bytes(to_tree(result));
}

CompileJob decode_compile_job(std::string_view bytes) {
  return decode<CompileJob>(bytes, "the compile job");
}

CompileResult decode_compile_result(std::string_view bytes) {
  std::uint64_t size = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&size), sizeof size));
  require(size < bytes.size(), CL_INVALID_BINARY, "the compiler's answer is cut short");
  auto result = decode<CompileResult>(bytes.substr(size), "the compiler's answer");
  result.binary = bytes.substr(0, size);
  return result;
}

std::string encode(const ProgramBinary& binary) {
  const MustNotFail must_not_fail;
  json tree = to_tree(binary);
  if (binary.native) {
    tree["native"] = {{"build_id", binary.native->build_id},
                      {"host", host_id(binary.native->target)},
                      {"executable", to_tree(*binary.native)}};
  }
  tree.erase("bitcode");
  // The first byte of a small CBOR map holds its number of entries, and two more are inserted here.
  std::string payload = to_bytes(tree);
  payload[0] += 2;
  payload.insert(1, long_entry("bitcode", binary.bitcode) +
                        long_entry("settled", binary.native ? binary.native->settled : ""));
  return std::string(magic) + static_cast<char>(format_version) + content_hash(payload) + payload;
}

void require_processor(const ProgramBinary& binary, const Target& target) {
  require(!binary.processor_specific || binary.target.processor == target.processor,
          CL_INVALID_BINARY,
          "the binary's code depends on its processor, {}; build it from its source for {}",
          binary.target.processor, target.processor);
}

ProgramBinary decode_program_binary(std::string_view bytes, Origin origin) {
  const MustNotFail must_not_fail;
  try {
    const std::string_view payload = checked_payload(bytes);
    require(!payload.empty(), CL_INVALID_BINARY, "the binary is empty");
    std::string_view entries = payload.substr(1);
    const auto bitcode = take_long_entry("bitcode", entries);
    const auto settled = take_long_entry("settled", entries);
    const auto count = static_cast<char>(payload[0] - (bitcode ? 1 : 0) - (settled ? 1 : 0));
    const json tree = json::from_cbor(count + std::string(entries));
    ProgramBinary binary{.bitcode = std::string(bitcode.value_or(""))};
    from_tree(tree, binary);
    const auto native = tree.find("native");
    if (native == tree.end()) return binary;
    if (origin == Origin::compiler ||
        (native->at("build_id") == build_id() && native->at("host") == host_id(binary.target))) {
      Executable& executable = binary.native.emplace();
      from_tree(native->at("executable"), executable);
      executable.settled = settled.value_or("");
    }
    return binary;
  } catch (const json::exception& error) {
    fail(CL_INVALID_BINARY, "the binary is damaged: {}", error.what());
  }
}

}  // namespace clutch
