"""The families suite: bits, hyperplanes, and the recall of every family."""
