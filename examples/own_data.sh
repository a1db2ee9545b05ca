#!/bin/sh
# Fit a method to your own labels, and look at its worst cases: sh own_data.sh LABELLED FOLDER [METHOD]
set -e
lipcore train "$1" -o "$2/mine.npz" --method "${3:-network}"
lipcore evaluate "$1" --model "$2/mine.npz" --method "${3:-network}" --sheet "$2/worst.jpg"
