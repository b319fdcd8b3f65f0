# The newest Python and frameworks that tbench is tested with, for scripts/test-frameworks. They are wheels, where
# oldest.yml has conda's builds. PyTorch's brings Triton and NVIDIA's libraries along, which take some gigabytes.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - jax==0.12.0.1
      - numpy==2.5.5
      - torch==2.15.0
