# A script: writes to OUTPUT a definition of clutch::build_id(), from FILES and LLVM_VERSION.
set(digests ${LLVM_VERSION})
foreach(path IN LISTS FILES)
  file(SHA256 ${path} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 12 id)
file(WRITE ${OUTPUT} "#include \"abi/program_binary.h\"

std::string_view clutch::build_id() { return \"${id}\"; }
")
