cc = meson.get_compiler('c')

# Each of these is compiled once for every instruction set.
hot_sources = files(
  'cascade.c',
  'convolve.c',
  'gmm.c',
  'level_set.c',
  'resample.c',
  'sample.c',
  'switching.c',
)

# These are compiled once.
plain_sources = files(
  'arcs.c',
  'dispatch.c',
  'fill.c',
  'raster.c',
  'ribbon.c',
)

common_args = cc.get_supported_arguments(
  '-Wall',
  '-Wextra',
  '-ffp-contract=fast',
  '-fno-loop-unroll-and-jam', # GCC leaves the loops that it jams scalar
  '-fno-math-errno',
  '-fno-trapping-math',
)

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64' and cc.get_argument_syntax() == 'gcc'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mavx512vnni', '-mfma'],
  }
  common_args += '-DLC_X86_VARIANTS'
endif

variants = []
foreach name, flags : instruction_sets
  variants += static_library(
    'kernels_' + name,
    hot_sources,
    c_args: common_args + flags + ['-DLC_ISA=' + name],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

csrc = declare_dependency(
  link_with: static_library(
    'kernels',
    plain_sources,
    c_args: common_args,
    link_whole: variants,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: include_directories('.'),
  dependencies: cc.find_library('m', required: false),
)
