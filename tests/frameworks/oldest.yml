# The oldest Python and frameworks that tbench is tested with, for scripts/test-frameworks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - pytorch=2.5.1=cpu_mkl*
  - numpy=1.26.4
  - setuptools<80 # torch.compile imports it
  - pip
  - pip:
      - jax==0.4.35
      - jaxlib==0.4.35
