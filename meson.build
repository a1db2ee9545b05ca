project(
  'lipcore',
  'c',
  'cython',
  version: '0.2.0',
  meson_version: '>=1.3',
  default_options: ['c_std=c11', 'buildtype=release'],
)

py = import('python').find_installation(pure: false)

subdir('csrc')
subdir('lipcore/kernels')

install_subdir(
  'lipcore',
  install_dir: py.get_install_dir(),
  exclude_directories: ['kernels/bridge'],
  exclude_files: ['kernels/meson.build'],
)
