#include "boundary/info.h"

#include <cstring>
#include <string>

#include "base/error.h"

namespace clutch::api {

void InfoReply::string(std::string_view answer) const {
  bytes(std::string(answer).c_str(), answer.size() + 1);
}

void InfoReply::bytes(const void* answer, std::size_t size) const {
  if (destination_) {
    require(size <= capacity_, CL_INVALID_VALUE, "the answer takes {} bytes, but has room for {}",
            size, capacity_);
    if (size > 0) std::memcpy(destination_, answer, size);
  }
  if (size_) *size_ = size;
  answered_ = true;
}

void fail_unknown_query(cl_uint name) {
  fail(CL_INVALID_VALUE, "param_name {:#06x} is not a query of this object", name);
}

}  // namespace clutch::api
