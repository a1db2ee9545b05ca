py.extension_module(
  '_native',
  'bridge/_native.pyx',
  dependencies: csrc,
  install: true,
  subdir: 'lipcore/kernels',
)
