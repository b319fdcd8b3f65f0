# The 23 distinct convolutions of ResNet-50 v1.5 at a batch of 8, each named after its first use.
name: resnet50-convolutions
defaults: {pass: [forward, backward]}
cases:
  - {name: conv1, op: conv2d, shape: 8x3x224x224, filters: 64, kernel: 7, stride: 2, padding: 3}
  - {name: layer1.0.conv1, op: conv2d, shape: 8x64x56x56, filters: 64, kernel: 1}
  - {name: layer1.0.conv2, op: conv2d, shape: 8x64x56x56, filters: 64, kernel: 3, padding: 1}
  - {name: layer1.0.conv3, op: conv2d, shape: 8x64x56x56, filters: 256, kernel: 1}
  - {name: layer1.1.conv1, op: conv2d, shape: 8x256x56x56, filters: 64, kernel: 1}
  - {name: layer2.0.conv1, op: conv2d, shape: 8x256x56x56, filters: 128, kernel: 1}
  - {name: layer2.0.conv2, op: conv2d, shape: 8x128x56x56, filters: 128, kernel: 3, stride: 2, padding: 1}
  - {name: layer2.0.conv3, op: conv2d, shape: 8x128x28x28, filters: 512, kernel: 1}
  - {name: layer2.0.downsample, op: conv2d, shape: 8x256x56x56, filters: 512, kernel: 1, stride: 2}
  - {name: layer2.1.conv1, op: conv2d, shape: 8x512x28x28, filters: 128, kernel: 1}
  - {name: layer2.1.conv2, op: conv2d, shape: 8x128x28x28, filters: 128, kernel: 3, padding: 1}
  - {name: layer3.0.conv1, op: conv2d, shape: 8x512x28x28, filters: 256, kernel: 1}
  - {name: layer3.0.conv2, op: conv2d, shape: 8x256x28x28, filters: 256, kernel: 3, stride: 2, padding: 1}
  - {name: layer3.0.conv3, op: conv2d, shape: 8x256x14x14, filters: 1024, kernel: 1}
  - {name: layer3.0.downsample, op: conv2d, shape: 8x512x28x28, filters: 1024, kernel: 1, stride: 2}
  - {name: layer3.1.conv1, op: conv2d, shape: 8x1024x14x14, filters: 256, kernel: 1}
  - {name: layer3.1.conv2, op: conv2d, shape: 8x256x14x14, filters: 256, kernel: 3, padding: 1}
  - {name: layer4.0.conv1, op: conv2d, shape: 8x1024x14x14, filters: 512, kernel: 1}
  - {name: layer4.0.conv2, op: conv2d, shape: 8x512x14x14, filters: 512, kernel: 3, stride: 2, padding: 1}
  - {name: layer4.0.conv3, op: conv2d, shape: 8x512x7x7, filters: 2048, kernel: 1}
  - {name: layer4.0.downsample, op: conv2d, shape: 8x1024x14x14, filters: 2048, kernel: 1, stride: 2}
  - {name: layer4.1.conv1, op: conv2d, shape: 8x2048x7x7, filters: 512, kernel: 1}
  - {name: layer4.1.conv2, op: conv2d, shape: 8x512x7x7, filters: 512, kernel: 3, padding: 1}
