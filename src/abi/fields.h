#pragma once

#include "abi/compile_job.h"

/// The name under which each field is encoded. A reader skips names that it does not know, and
/// keeps the default for a field that is missing. So a field may be added, but never renamed.
/// Enumerations are encoded as their values.
namespace clutch {

// Stored binaries contain these values, so they must not change.
static_assert(static_cast<int>(TargetFamily::nvptx) == 1);
static_assert(static_cast<int>(TargetFamily::amdgcn) == 2);
static_assert(static_cast<int>(ProgramBinary::Kind::library) == 1);
static_assert(static_cast<int>(ProgramBinary::Kind::executable) == 2);

void fields(auto visit, const Target* /*type*/) {
  visit("family", &Target::family);
  visit("processor", &Target::processor);
  visit("driver_version", &Target::driver_version);
}

/// Lists every field but `native`, which is encoded separately, and which only the release that
/// made it reads.
void fields(auto visit, const ProgramBinary* /*type*/) {
  visit("kind", &ProgramBinary::kind);
  visit("target", &ProgramBinary::target);
  visit("bitcode", &ProgramBinary::bitcode);
  visit("options", &ProgramBinary::options);
  visit("argument_info", &ProgramBinary::argument_info);
  visit("processor_specific", &ProgramBinary::processor_specific);
}

void fields(auto visit, const ArgumentInfo* /*type*/) {
  visit("kind", &ArgumentInfo::kind);
  visit("offset", &ArgumentInfo::offset);
  visit("size", &ArgumentInfo::size);
  visit("written", &ArgumentInfo::written);
  visit("used", &ArgumentInfo::used);
  visit("foldable", &ArgumentInfo::foldable);
  visit("may_be_pointer", &ArgumentInfo::may_be_pointer);
  visit("image_type", &ArgumentInfo::image_type);
  visit("read", &ArgumentInfo::read);
  visit("textured", &ArgumentInfo::textured);
  visit("name", &ArgumentInfo::name);
  visit("type_name", &ArgumentInfo::type_name);
  visit("is_const", &ArgumentInfo::is_const);
  visit("is_restrict", &ArgumentInfo::is_restrict);
  visit("is_volatile", &ArgumentInfo::is_volatile);
}

void fields(auto visit, const Interleaving* /*type*/) {
  visit("groups", &Interleaving::groups);
  visit("axis", &Interleaving::axis);
}

void fields(auto visit, const KernelInfo* /*type*/) {
  visit("name", &KernelInfo::name);
  visit("symbol", &KernelInfo::symbol);
  visit("attributes", &KernelInfo::attributes);
  visit("arguments", &KernelInfo::arguments);
  visit("arguments_size", &KernelInfo::arguments_size);
  visit("arguments_in_memory", &KernelInfo::arguments_in_memory);
  visit("required_local_size", &KernelInfo::required_local_size);
  visit("static_local_size", &KernelInfo::static_local_size);
  visit("reserved_local_size", &KernelInfo::reserved_local_size);
  visit("uniform_groups", &KernelInfo::uniform_groups);
  visit("takes_any_group", &KernelInfo::takes_any_group);
  visit("sees_groups", &KernelInfo::sees_groups);
  visit("reshapable", &KernelInfo::reshapable);
  visit("specializable", &KernelInfo::specializable);
  visit("interleavable", &KernelInfo::interleavable);
  visit("interleaving", &KernelInfo::interleaving);
  visit("guarded_axes", &KernelInfo::guarded_axes);
  visit("needs_one_launch", &KernelInfo::needs_one_launch);
  visit("max_global_offset", &KernelInfo::max_global_offset);
  visit("may_start_early", &KernelInfo::may_start_early);
  visit("prints", &KernelInfo::prints);
  visit("recurses", &KernelInfo::recurses);
  visit("takes_images", &KernelInfo::takes_images);
  visit("specializing_changes_bits", &KernelInfo::specializing_changes_bits);
  visit("may_filter", &KernelInfo::may_filter);
  visit("has_linear_sampler", &KernelInfo::has_linear_sampler);
  visit("required_sub_groups", &KernelInfo::required_sub_groups);
  visit("required_sub_group_size", &KernelInfo::required_sub_group_size);
}

void fields(auto visit, const PrintfArgument* /*type*/) {
  visit("kind", &PrintfArgument::kind);
  visit("element_size", &PrintfArgument::element_size);
  visit("elements", &PrintfArgument::elements);
}

void fields(auto visit, const PrintfCall* /*type*/) {
  visit("format", &PrintfCall::format);
  visit("arguments", &PrintfCall::arguments);
}

/// `settled` is encoded separately from these fields.
void fields(auto visit, const Executable* /*type*/) {
  visit("target", &Executable::target);
  visit("variant", &Executable::variant);
  visit("build_id", &Executable::build_id);
  visit("code", &Executable::code);
  visit("max_registers", &Executable::max_registers);
  visit("optimization_level", &Executable::optimization_level);
  visit("verbose", &Executable::verbose);
  visit("kernels", &Executable::kernels);
  visit("printf_calls", &Executable::printf_calls);
  visit("printf_strings", &Executable::printf_strings);
  visit("global_variable_size", &Executable::global_variable_size);
}

void fields(auto visit, const EmbeddedHeader* /*type*/) {
  visit("name", &EmbeddedHeader::name);
  visit("text", &EmbeddedHeader::text);
}

void fields(auto visit, const LaunchFacts::Integer* /*type*/) {
  visit("argument", &LaunchFacts::Integer::argument);
  visit("bits", &LaunchFacts::Integer::bits);
}

void fields(auto visit, const LaunchFacts* /*type*/) {
  visit("integers", &LaunchFacts::integers);
  visit("regions", &LaunchFacts::regions);
  visit("global_size", &LaunchFacts::global_size);
  visit("local_size", &LaunchFacts::local_size);
  visit("max_group_size", &LaunchFacts::max_group_size);
  visit("resident_groups", &LaunchFacts::resident_groups);
  visit("unrolls_more", &LaunchFacts::unrolls_more);
  visit("loads_early", &LaunchFacts::loads_early);
  visit("interleaving", &LaunchFacts::interleaving);
}

void fields(auto visit, const Specialization* /*type*/) {
  visit("kernel", &Specialization::kernel);
  visit("constants", &Specialization::constants);
  visit("facts", &Specialization::facts);
}

void fields(auto visit, const CompileJob* /*type*/) {
  visit("action", &CompileJob::action);
  visit("target", &CompileJob::target);
  visit("variant", &CompileJob::variant);
  visit("options", &CompileJob::options);
  visit("source", &CompileJob::source);
  visit("is_spirv", &CompileJob::is_spirv);
  visit("source_name", &CompileJob::source_name);
  visit("headers", &CompileJob::headers);
  visit("inputs", &CompileJob::inputs);
  visit("specialization", &CompileJob::specialization);
  visit("max_registers", &CompileJob::max_registers);
  visit("assembles", &CompileJob::assembles);
}

void fields(auto visit, const IncludedFile* /*type*/) {
  visit("path", &IncludedFile::path);
  visit("hash", &IncludedFile::hash);
}

/// `binary` is encoded separately from these fields.
void fields(auto visit, const CompileResult* /*type*/) {
  visit("status", &CompileResult::status);
  visit("log", &CompileResult::log);
  visit("included_files", &CompileResult::included_files);
}

}  // namespace clutch
