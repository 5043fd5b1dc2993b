# shellcheck shell=bash
# What scripts/run, scripts/test and scripts/package share: getting the dependencies, and building.
# Everything here writes to standard error only.

script=$(readlink -f "$0")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
prebuilt=${CLUTCH_PREBUILT:+$(readlink -m "$CLUTCH_PREBUILT")}

say() { printf 'clutch: %s\n' "$*" >&2; }
die() {
  say "$@"
  exit 1
}

# Shows the running script's opening comment and exits, with a failure if given a bad argument.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$script" >&2
  [[ ${1:---help} == @(-h|--help) ]] || die "unexpected argument: $1"
  exit
}

has_program() { command -v "$1" >/dev/null; }
has_header() { [[ -e /usr/include/$1 || -e /usr/local/include/$1 ]]; }
has_library() { has_program c++ && [[ $(c++ -print-file-name="$1") == /* ]]; }
has_python_module() { python3 -c "import $1" 2>/dev/null; }

# Prints the path of LLVM 22's own build of a tool, which not every system gives a suffix.
llvm_tool() {
  local name
  for name in "$1-22" "$1"; do
    if [[ $("$name" --version 2>/dev/null) =~ (^|version\ )22\. ]]; then
      command -v "$name"
      return
    fi
  done
  return 1
}
has_llvm_tool() { llvm_tool "$1" >/dev/null; }
has_llvm_file() { has_llvm_tool llvm-config && [[ -e $("$(llvm_tool llvm-config)" --prefix)/$1 ]]; }
has_libclc() { [[ -e /usr/lib/clc/$1 || -e /usr/lib64/clc/$1 ]] || has_llvm_file "lib/clc/$1"; }

# Each line has what is needed, how to look for it, and its packages for apt and for dnf.
build_needs='
a C++20 compiler|has_program c++|g++|gcc-c++
CMake|has_program cmake|cmake|cmake
Ninja|has_program ninja|ninja-build|ninja-build
Python with venv|has_python_module ensurepip|python3-venv|python3
LLVM 22 with its static libraries|has_llvm_file include/llvm/IR/Module.h|llvm-22-dev libpolly-22-dev|llvm-devel llvm-static
Clang 22|has_llvm_tool clang|clang-22|clang
the libraries of Clang 22|has_llvm_file include/clang/Basic/Version.h|libclang-22-dev|clang-devel
the libraries of lld 22|has_llvm_file include/lld/Common/Driver.h|liblld-22-dev lld-22|lld-devel lld
libclc 22|has_libclc nvptx64--.bc|libclc-22|libclc
zlib|has_header zlib.h|zlib1g-dev|zlib-devel
libzstd|has_header zstd.h|libzstd-dev|libzstd-devel
the OpenCL headers|has_header CL/cl_icd.h|opencl-c-headers|opencl-headers
the OpenCL C++ bindings|has_header CL/opencl.hpp|opencl-clhpp-headers|opencl-headers
an OpenCL loader|has_library libOpenCL.so|ocl-icd-opencl-dev|ocl-icd-devel
clinfo|has_program clinfo|clinfo|clinfo
{fmt}|has_header fmt/core.h|libfmt-dev|fmt-devel
Boost|has_header boost/version.hpp|libboost-dev|boost-devel
nlohmann-json|has_header nlohmann/json.hpp|nlohmann-json3-dev|json-devel
xxHash|has_header xxhash.h|libxxhash-dev|xxhash-devel
SPIRV-Tools|has_header spirv-tools/libspirv.hpp|spirv-tools|spirv-tools-devel
CLI11|has_header CLI/CLI.hpp|libcli11-dev|cli11-devel'

test_needs='
Catch2|has_header catch2|catch2|catch-devel
ccache|has_program ccache|ccache|ccache'

# Only Debian's HIP 5.2 headers serve the test that wants them; other systems go without it.
if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  test_needs+='
the HIP 5.2 headers|has_header hip/hip_runtime_api.h|libamdhip64-dev|'
else
  CLUTCH_TEST_WITHOUT+=' hip-headers'
fi

# Succeeds if this system's packages hold LLVM 22.
apt_has_llvm() {
  has_program apt-get || return 1
  say "updating the package lists"
  "${as_root[@]}" apt-get update -qq >&2 || true
  apt-cache show llvm-22-dev &>/dev/null
}
dnf_has_llvm() {
  has_program dnf && [[ $(dnf -q repoquery --latest-limit 1 --qf '%{version}' llvm-devel) == 22.* ]]
}

# Installs whatever is missing from a table like build_needs, or else names it and exits.
provide() {
  local what probe for_apt for_dnf missing='' words=() apt_packages=() dnf_packages=() as_root=()
  while IFS='|' read -r what probe for_apt for_dnf; do
    read -ra words <<<"$probe"
    if [[ -z $what ]] || "${words[@]}"; then continue; fi
    missing+="${missing:+, }$what"
    read -ra words <<<"$for_apt" && apt_packages+=("${words[@]}")
    read -ra words <<<"$for_dnf" && dnf_packages+=("${words[@]}")
  done <<<"$1"
  [[ -n $missing ]] || return 0

  say "missing: $missing"
  if ((EUID != 0)); then
    has_program sudo || die "install those and run this again (for apt: ${apt_packages[*]})"
    as_root=(sudo)
  fi
  if apt_has_llvm; then
    say "installing with apt: ${apt_packages[*]}"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends "${apt_packages[@]}" >&2 </dev/null
  elif dnf_has_llvm; then
    say "installing with dnf: ${dnf_packages[*]}"
    "${as_root[@]}" dnf install -qy "${dnf_packages[@]}" >&2 </dev/null
  else
    die "this system's packages do not hold LLVM 22: install those yourself and run this again"
  fi
}

# Runs pip from the project's own virtual environment.
venv=$root/build/venv
venv_pip() {
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv" || return
  "$venv/bin/pip" --quiet --disable-pip-version-check "$@" >&2 </dev/null
}

# Prints a folder that holds cuda.h, libdevice and ptxas: a toolkit, or else NVIDIA's wheels. It
# prints nothing if neither can be had, and CMake then says what the build goes without.
cuda_root() {
  local wheels=$root/build/cuda-wheels folder
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda "$wheels/nvidia/cu13"; do
    if [[ $folder == "$wheels"/* && ! -e $folder/bin/ptxas ]]; then continue; fi
    if [[ -e $folder/include/cudaTypedefs.h && -e $folder/nvvm/libdevice/libdevice.10.bc ]]; then
      echo "$folder"
      return
    fi
  done
  say "no CUDA toolkit: fetching cuda.h, libdevice and ptxas from NVIDIA's wheels into build/cuda-wheels"
  if venv_pip install --no-deps --only-binary :all: --retries 1 --upgrade --target "$wheels" \
    nvidia-cuda-runtime==13.0.96 nvidia-nvvm==13.0.88 nvidia-cuda-nvcc==13.0.88; then
    echo "$wheels/nvidia/cu13"
  else
    say "the wheels could not be fetched, and a build without them has no NVIDIA devices"
  fi
}

# Prints a folder that holds Khronos's SPIR-V translator for LLVM 22, from conda-forge. It prints
# nothing if the system has its own, or if there is no conda client; CMake then says which.
spirv_root() {
  local library=libLLVMSPIRVLib.so.22.1 folder=$root/build/conda client
  if has_library $library; then return; fi
  for client in micromamba mamba conda; do
    if [[ -e $folder/env/lib/$library ]] || ! has_program $client; then continue; fi
    say "fetching the SPIR-V translator from conda-forge into build/conda"
    CONDA_PKGS_DIRS=$folder/pkgs $client create --quiet --yes --prefix "$folder/env" \
      --override-channels --channel conda-forge --no-deps 'libllvmspirv22=22.1' >&2 || true
  done
  if [[ -e $folder/env/lib/$library ]]; then
    echo "$folder/env"
  else
    say "for SPIR-V, install libLLVMSPIRVLib 22 or micromamba, and delete the build folder"
  fi
}

# Prints what a build folder's tests lack, less what CLUTCH_TEST_WITHOUT says that they may.
unexpected_lacks() {
  local part parts=() allowed=${CLUTCH_TEST_WITHOUT:-}
  [[ ! -e $1/lacking ]] || read -ra parts <"$1/lacking"
  for part in "${parts[@]}"; do
    [[ " ${allowed//,/ } " == *" $part "* ]] || printf '%s ' "$part"
  done
}

# build NAME [CMAKE OPTION...] brings build/NAME up to date. It is silent if there is nothing to do.
# A build with tests stops here if a part could not be fetched or found, and tries again next time.
build() (
  local folder=$root/build/$1 lacking
  shift
  exec >&2 </dev/null
  mkdir -p "$folder"
  # Commands that start together take turns.
  exec 9>"$folder/lock"
  flock 9
  if [[ ! -e $folder/build.ninja ]] || grep -qs '^CLUTCH_CUDA.*-NOTFOUND$' "$folder/CMakeCache.txt" ||
    [[ -n $(unexpected_lacks "$folder") ]]; then
    provide "$build_needs"
    say "configuring ${folder#"$root"/}"
    cmake -S "$root" -B "$folder" --preset release --log-level WARNING \
      -DCLUTCH_CUDA_ROOT="$(cuda_root)" -DCLUTCH_SPIRV_ROOT="$(spirv_root)" "$@" >/dev/null
  fi
  lacking=$(unexpected_lacks "$folder")
  if [[ -n $lacking ]]; then
    die "the tests lack ${lacking% }; to run the rest, set CLUTCH_TEST_WITHOUT='${lacking% }'"
  fi
  # Only the first build shows its progress.
  if [[ -e $folder/built ]]; then
    ninja -C "$folder" -j "$(nproc)" --quiet 9>&- | sed '/^ninja: no work to do/d'
  else
    ninja -C "$folder" -j "$(nproc)" 9>&-
  fi
  touch "$folder/built"
)

build_tests() {
  provide "$build_needs$test_needs"
  build test -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
}

# use_clutch NAME COMMAND... runs COMMAND, which builds build/NAME. It then makes that Clutch the
# only OpenCL platform of the programs that this shell starts, and puts its own on the PATH.
# CLUTCH_PREBUILT takes the place of the build.
use_clutch() {
  local folder=$root/build/$1
  shift
  if [[ -z $prebuilt ]]; then
    "$@"
  elif [[ -x $prebuilt/bin/clutch-api-tests ]]; then
    folder=$prebuilt
    export LD_LIBRARY_PATH=$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  else
    die "CLUTCH_PREBUILT is $prebuilt, which was not unpacked from scripts/package --checks"
  fi
  unset OCL_ICD_FILENAMES
  # Some loaders join the folder to a file's name with nothing between.
  export OCL_ICD_VENDORS=$folder/vendors/ PATH=$folder/bin:$PATH
}
