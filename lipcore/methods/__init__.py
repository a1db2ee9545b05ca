"""One module for each method, which strings the seams together."""
