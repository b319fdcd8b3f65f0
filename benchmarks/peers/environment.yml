# The frameworks that tbench is checked and timed against, and what exports real networks. Building and testing tbench needs none of it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=2.13.0=cpu*
  - torchvision=0.28.0=cpu*
  - pip
  - pip:
      - onnx==1.22.0
      - onnxruntime==1.32.0
      - onnxscript==0.7.2
      - openvino==2026.5.1
      - transformers==5.27.1
