"""The training sets, their labels, and the banks that are cut from them."""
