#!/bin/sh
# Crops for a whole corpus: sh corpus.sh VIDEOS FOLDER
# Run it again after a crash or after adding videos, and it does only what is missing.
lipcore crop "$1" -o "$2" --gray --landmarks "$2" --jobs 2
