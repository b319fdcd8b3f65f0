# Everything that building and testing tbench needs. scripts/tbench installs it into the user's cache folder.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler=2.0.0
  - gxx=15.3.0
  - sysroot_linux-64=2.28 # the oldest glibc that a packed build runs on
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2
  - onednn=3.13.4=omp_*
  - libhwy=1.4.0
  - sleef=3.9.0
  - libhwloc=2.13.0
  - yaml-cpp=0.8.0
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - fmt=12.2.0
  - re2=2025.11.05
  - dlpack=1.3
  - simdutf=8.2.0
  - openssl=3.6.5
  - libboost-headers=1.91.0
  - openmpi=5.0.11
  - plotly=7.1.0 # for its script, which the HTML report embeds
  - catch2=3.16.0
  - benchmark=1.9.5
