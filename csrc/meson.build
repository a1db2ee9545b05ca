cc = meson.get_compiler('c')

# These are compiled once for every instruction set, and may fuse a product with a sum.
fusing_sources = files(
  'cascade.c',
  'dense.c',
  'gmm.c',
  'level_set.c',
  'resample.c',
)

# So are these, but they fuse nothing, so that every instruction set rounds alike.
hot_sources = files(
  'convolve.c',
  'flow.c',
  'glance.c',
  'parts.c',
  'sample.c',
  'switching.c',
)

# These are compiled once.
plain_sources = files(
  'arcs.c',
  'carry.c',
  'dispatch.c',
  'fill.c',
  'jump.c',
  'lip_reader.c',
  'network.c',
  'patch.c',
  'processor.c',
  'proposals.c',
  'pursuit.c',
  'raster.c',
  'reach.c',
  'ribbon.c',
  'window.c',
)

# clang-cl takes GCC's options behind a prefix.
prefix = cc.get_id() == 'clang-cl' ? '/clang:' : ''
wanted_args = {
  'common': [
    '-fno-loop-unroll-and-jam', # GCC leaves the loops that it jams scalar
    '-fno-math-errno',
    '-fno-trapping-math',
  ],
  'fusing': ['-ffp-contract=fast'],
  'exact': ['-ffp-contract=off'],
  'baseline': [],
}
# Zig's driver has its own names for architectures.
arm_dot_product = cc.has_argument(prefix + '-march=armv8.2-a') ? '-march=armv8.2-a' : '-mcpu=generic'
instruction_sets = {
  'x86_64': {
    'avx2': ['-mavx2', '-mfma'],
    'avxvnni': ['-mavx2', '-mfma', '-mavxvnni'],
    'avx512': ['-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mavx512vnni', '-mfma'],
  },
  'aarch64': {'dotprod': [arm_dot_product + '+dotprod']},
}.get(host_machine.cpu_family(), {})

args = {}
built = ['baseline']
foreach name, wanted : wanted_args + instruction_sets
  supported = []
  foreach flag : wanted
    supported += cc.get_supported_arguments(prefix + flag)
  endforeach
  args += {name: supported}
  if name in instruction_sets and supported.length() == wanted.length()
    built += name
  endif
endforeach

variants = []
built_args = []
foreach name : built
  built_args += '-DLC_BUILT_' + name
  foreach kind, sources : {'fusing': fusing_sources, 'exact': hot_sources}
    variants += static_library(
      f'kernels_@name@_@kind@',
      sources,
      c_args: args['common'] + args[kind] + args[name] + ['-DLC_ISA=' + name],
      gnu_symbol_visibility: 'hidden',
      override_options: ['warning_level=2'],
    )
  endforeach
endforeach

csrc = declare_dependency(
  link_with: static_library(
    'kernels',
    plain_sources,
    c_args: args['common'] + args['exact'] + built_args,
    override_options: ['warning_level=2'],
    link_whole: variants,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: include_directories('.'),
  dependencies: cc.find_library('m', required: false),
)
