py.extension_module(
  '_native',
  'bridge/_native.pyx',
  dependencies: csrc,
  install: true,
  limited_api: '3.11',
  subdir: 'lipcore/kernels',
)
