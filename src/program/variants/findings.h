#pragma once

#include <string>
#include <vector>

#include "program/variants/search.h"

/// What searches have found, kept in the build cache so that the next run starts with it. A key
/// stands for one kernel's code on one model of device. Any thread may call these functions.
namespace clutch {

std::string findings_key(const KernelCode& base, const std::string& identity_of_binary);

/// Empty if the cache has none.
std::vector<Finding> recall_findings(const std::string& key);

/// Writes the findings in the background.
void remember_findings(const std::string& key, const std::vector<Finding>& findings);

}  // namespace clutch
