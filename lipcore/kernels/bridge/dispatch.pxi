cdef extern from "dispatch.h" nogil:
    # Each .pxi declares the members that it calls, as "hot-><name>".
    ctypedef struct lc_kernels:
        const char *name
    const lc_kernels *lc_variant(int index)

cdef extern from *:
    """
    static const lc_kernels *hot;
    """
    const lc_kernels *hot

hot = lc_variant(0)


def instruction_sets():
    """The variants of the kernels that this processor can run, fastest first.

    Returns
    -------
    tuple of str
        Some of ``"avx512"``, ``"avxvnni"``, ``"avx2"`` and ``"dotprod"``, and then ``"baseline"``.

    Examples
    --------
    >>> lipcore.kernels.instruction_sets()[-1]
    'baseline'
    """
    names = []
    while lc_variant(len(names)) != NULL:
        names.append(lc_variant(len(names)).name.decode())
    return tuple(names)


def instruction_set():
    """The variant in use: the fastest, unless the variable ``LIPCORE_ISA`` names another.

    Returns
    -------
    str
        One of :func:`instruction_sets`.

    Examples
    --------
    >>> lipcore.kernels.instruction_set() in lipcore.kernels.instruction_sets()
    True
    """
    return hot.name.decode()


def use_instruction_set(name):
    """Switch the whole process to one of ``instruction_sets()``."""
    global hot
    names = instruction_sets()
    if name not in names:
        raise ValueError(f"instruction set {name!r} is not one of this processor's: {names}")
    hot = lc_variant(names.index(name))
