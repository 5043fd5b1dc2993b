#include "capture/records.h"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.h"
#include "base/reserve.h"

namespace clutch::capture {
namespace {

using Json = nlohmann::ordered_json;
using Bytes = std::vector<std::uint8_t>;
using Names = std::vector<std::string_view>;

// A reader skips the fields that it does not know, and a writer skips those that are zero or empty.

void fields(auto visit, const FileRecord* /*type*/) {
  visit("path", &FileRecord::path);
  visit("contents", &FileRecord::contents);
}

void fields(auto visit, const ProgramRecord* /*type*/) {
  visit("kind", &ProgramRecord::kind);
  visit("is_object", &ProgramRecord::is_object);
  visit("options", &ProgramRecord::options);
  visit("contents", &ProgramRecord::contents);
  visit("inputs", &ProgramRecord::inputs);
  visit("headers", &ProgramRecord::headers);
  visit("files", &ProgramRecord::files);
  visit("directory", &ProgramRecord::directory);
}

void fields(auto visit, const MemoryRecord* /*type*/) {
  visit("kind", &MemoryRecord::kind);
  visit("size", &MemoryRecord::size);
  visit("contents", &MemoryRecord::contents);
  visit("address", &MemoryRecord::address);
  visit("written", &MemoryRecord::written);
}

void fields(auto visit, const ImageRecord* /*type*/) {
  visit("type", &ImageRecord::type);
  visit("channel_order", &ImageRecord::channel_order);
  visit("channel_type", &ImageRecord::channel_type);
  visit("size", &ImageRecord::size);
  visit("row_pitch", &ImageRecord::row_pitch);
}

void fields(auto visit, const ArgumentRecord* /*type*/) {
  visit("name", &ArgumentRecord::name);
  visit("kind", &ArgumentRecord::kind);
  visit("value", &ArgumentRecord::value);
  visit("sampler", &ArgumentRecord::sampler);
  visit("memory", &ArgumentRecord::memory);
  visit("offset", &ArgumentRecord::offset);
  visit("size", &ArgumentRecord::size);
  visit("image", &ArgumentRecord::image);
}

void fields(auto visit, const LaunchRecord* /*type*/) {
  visit("application", &LaunchRecord::application);
  visit("program", &LaunchRecord::program);
  visit("kernel", &LaunchRecord::kernel);
  visit("dimensions", &LaunchRecord::dimensions);
  visit("offset", &LaunchRecord::offset);
  visit("global_size", &LaunchRecord::global_size);
  visit("local_size", &LaunchRecord::local_size);
  visit("arguments", &LaunchRecord::arguments);
  visit("memories", &LaunchRecord::memories);
}

Names names_of(ProgramRecord::Kind /*type*/) { return {"source", "spirv", "binary", "link"}; }
Names names_of(MemoryRecord::Kind /*type*/) { return {"buffer", "image", "pointer"}; }
Names names_of(ArgumentRecord::Kind /*type*/) {
  return {"value", "local", "sampler", "null", "memory", "image"};
}

void check(bool condition, std::string_view damage) {
  require(condition, CL_INVALID_VALUE, "{}", damage);
}

template <class Range>
std::string to_hex(const Range& bytes) {
  std::string digits;
  boost::algorithm::hex_lower(bytes, std::back_inserter(digits));
  return digits;
}

template <class Range>
void from_hex(const Json& digits, Range& bytes) try {
  boost::algorithm::unhex(digits.get<std::string>(), std::back_inserter(bytes));
} catch (const boost::algorithm::hex_decode_error&) {
  check(false, "bytes are not in hexadecimal");
}

/// JSON's strings must be UTF-8, but options and paths need not be. Other text is stored as hex.
Json text_to_tree(const std::string& text) {
  const Json tree = text;
  const auto dump = [&](Json::error_handler_t way) { return tree.dump(-1, ' ', false, way); };
  const bool is_utf8 = dump(Json::error_handler_t::ignore) == dump(Json::error_handler_t::replace);
  return is_utf8 ? tree : Json{{"hex", to_hex(text)}};
}

template <class T>
bool is_blank(const T& value) {
  if constexpr (requires(T other) { other.clear(); }) {
    return value.empty();
  } else {
    return !std::is_enum_v<T> && value == T{};
  }
}

template <class T>
Json to_tree(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return text_to_tree(value);
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return to_hex(value);
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value)[static_cast<std::size_t>(value)];
  } else if constexpr (std::ranges::range<T>) {
    Json tree = Json::array();
    for (const auto& element : value) tree.push_back(to_tree(element));
    return tree;
  } else if constexpr (std::is_class_v<T>) {
    Json tree = Json::object();
    const auto write = [&](const char* name, auto member) {
      if (!is_blank(value.*member)) tree[name] = to_tree(value.*member);
    };
    fields(write, &value);
    return tree;
  } else {
    return value;
  }
}

template <class T>
void from_tree(const Json& tree, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (tree.is_object()) return from_hex(tree.at("hex"), value);
    tree.get_to(value);
  } else if constexpr (std::is_same_v<T, Bytes>) {
    from_hex(tree, value);
  } else if constexpr (std::is_enum_v<T>) {
    const Names names = names_of(value);
    const auto found = std::ranges::find(names, tree.get<std::string>());
    require(found != names.end(), CL_INVALID_VALUE, "the kind {} is not known", tree.dump());
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::ranges::range<T>) {
    const auto& elements = tree.get_ref<const Json::array_t&>();
    if constexpr (requires { value.resize(0); }) value.resize(elements.size());
    check(elements.size() == value.size(), "a size does not have three numbers");
    for (std::size_t i = 0; i < value.size(); ++i) from_tree(elements[i], value[i]);
  } else if constexpr (std::is_class_v<T>) {
    check(tree.is_object(), "a record is not an object");
    const auto read = [&](const char* name, auto member) {
      if (tree.contains(name)) from_tree(tree.at(name), value.*member);
    };
    fields(read, &value);
  } else {
    tree.get_to(value);
    require(tree == Json(value), CL_INVALID_VALUE, "the number {} is out of range", tree.dump());
  }
}

/// This needs a MustNotFail, because a JSON tree allocates even to destroy itself.
template <class T>
std::string to_text(const T& record) {
  const MustNotFail must_not_fail;
  return to_tree(record).dump(2) + '\n';
}

template <class T>
T from_text(std::string_view text) {
  T record;
  from_tree(Json::parse(text), record);
  return record;
}

/// Hashes become file names, so they must be checked.
void check_hash(const std::string& hash) {
  require(hash.size() == 32 && hash.find_first_not_of("0123456789abcdef") == std::string::npos,
          CL_INVALID_VALUE, "{:?} is not a hash", hash);
}

void check_path(const std::filesystem::path& path) {
  require(path.is_absolute() && path == path.lexically_normal(), CL_INVALID_VALUE,
          "{:?} is not a plain, absolute path", path.string());
}

void check_argument(const ArgumentRecord& argument, const std::vector<MemoryRecord>& memories) {
  if (!argument.has_memory()) return;
  check(argument.memory < memories.size(), "an argument names a memory that is not listed");
  const MemoryRecord& memory = memories[argument.memory];
  check(argument.offset <= memory.size && argument.size <= memory.size - argument.offset,
        "an argument lies outside its memory");
  const bool is_image = argument.kind == ArgumentRecord::Kind::image;
  check(memory.kind != (is_image ? MemoryRecord::Kind::pointer : MemoryRecord::Kind::image),
        "an argument is of another kind than its memory");
}

}  // namespace

std::string encode(const ProgramRecord& program) { return to_text(program); }
std::string encode(const LaunchRecord& launch) { return to_text(launch); }

ProgramRecord decode_program(std::string_view text) {
  auto program = from_text<ProgramRecord>(text);
  if (program.kind != ProgramRecord::Kind::link) check_hash(program.contents);
  std::ranges::for_each(program.inputs, check_hash);
  for (const FileRecord& header : program.headers) check_hash(header.contents);
  for (const FileRecord& file : program.files) {
    check_path(file.path);
    if (!file.contents.empty()) check_hash(file.contents);
  }
  if (!program.files.empty()) check_path(program.directory);
  return program;
}

LaunchRecord decode_launch(std::string_view text) {
  auto launch = from_text<LaunchRecord>(text);
  check_hash(launch.program);
  check(!launch.kernel.empty(), "it names no kernel");
  check(launch.dimensions >= 1 && launch.dimensions <= 3, "its dimensions are not 1, 2 or 3");
  check(launch.items() > 0, "its range is empty");
  for (const MemoryRecord& memory : launch.memories) check_hash(memory.contents);
  for (const ArgumentRecord& argument : launch.arguments) check_argument(argument, launch.memories);
  return launch;
}

}  // namespace clutch::capture
