// Every program starts with this, after Clang's opencl-c-base.h. It declares what Clang does not,
// and it is parsed in each build, so it stays short.

#pragma clang system_header

#pragma OPENCL EXTENSION all : disable
