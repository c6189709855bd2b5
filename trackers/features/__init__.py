"""From an image to a sample: patches, feature maps and their Fourier coefficients."""
